#include "backend-tracefs/offline/dat/additions.h"

#include <inttypes.h>

#include "backend-tracefs/offline/dat/dat_file.h"
#include "backend-tracefs/offline/input/wire.h"
#include "backend-tracefs/stream/ring_page.h"

enum {
	MOST_STREAMS = 1 << 16
};

struct added_stream {
	struct stream stream;
	const struct additions *additions;
	uint32_t kind;
	struct addition_walk walk;
	size_t used; /* of the block */
	struct page_layout layout;
	struct record *records;
};

/* A section's number, its flags and its name, which is what a search after damage looks for. */
static bool take_mark(struct cursor *cursor)
{
	return cursor_integer(cursor, 2) == ADDITION_SECTION && !cursor_integer(cursor, 2) &&
	       !cursor_integer(cursor, 4) && !cursor->has_failed;
}

/* Gives the version, or 0, and moves to the first block. */
static uint32_t take_version(struct cursor *cursor)
{
	if (!take_mark(cursor))
		return 0;

	struct cursor body = { cursor_counted(cursor, 8), cursor->is_swapped, cursor->has_failed };

	return span_equals(cursor_string(&body), ADDITIONS_MAGIC) ? cursor_integer(&body, 4) : 0;
}

bool additions_are_in(const struct dat_file *file)
{
	struct cursor cursor = dat_file_at(file, file->first_options_end);

	return file->first_options_end && take_version(&cursor);
}

void addition_walk_note_damage(struct addition_walk *walk)
{
	walk->first_damage = walk->first_damage ?: walk->place;
	walk->follows_gap = true;
}

/* Moves to the next thing that looks like a block, or to the end of the file. */
static void search(const struct dat_file *file, struct addition_walk *walk)
{
	while (++walk->offset < file->input->size) {
		struct cursor cursor = dat_file_at(file, walk->offset);

		input_file_release(file->input, &walk->released, walk->offset);
		if (take_mark(&cursor)) {
			addition_walk_note_damage(walk);
			return;
		}
	}
}

static bool unpack(struct addition_walk *walk, struct span packed, uint32_t size)
{
	strbuf_truncate(&walk->bytes, 0);
	if (size <= LARGEST_ADDITION &&
	    decompress(COMPRESSION_ZSTD, packed, strbuf_extend(&walk->bytes, size), size))
		return true;
	strbuf_truncate(&walk->bytes, 0);
	addition_walk_note_damage(walk);
	return false;
}

bool additions_next(const struct additions *additions, struct addition_walk *walk, uint32_t kind)
{
	const struct dat_file *file = additions->file;

	for (walk->offset = walk->offset ?: additions->start; walk->offset < file->input->size;) {
		struct cursor cursor = dat_file_at(file, walk->offset);
		bool is_marked = take_mark(&cursor);
		uint64_t length = cursor_integer(&cursor, 8);
		uint32_t found = cursor_integer(&cursor, 4), check = cursor_integer(&cursor, 4);
		uint32_t size = cursor_integer(&cursor, 4);
		struct span packed = cursor_bytes(
			&cursor, length - (ADDITION_HEADER_SIZE - SECTION_HEADER_SIZE));

		walk->place = walk->offset;
		if (!is_marked || cursor.has_failed || check != addition_check(found, length)) {
			search(file, walk);
			continue;
		}
		if (found == ADDITION_LAST)
			return false;
		input_file_release(file->input, &walk->released, walk->offset);
		walk->offset += SECTION_HEADER_SIZE + length;
		if (found == kind && unpack(walk, packed, size))
			return true;
	}
	/* A file that just stops has been reported as unfinished already. */
	if (!diag_failed(additions->damage))
		addition_walk_note_damage(walk);
	return false;
}

enum source_status addition_walk_end(const struct additions *additions,
				     const struct addition_walk *walk, struct diag *diag)
{
	const struct input_file *input = additions->input;

	if (!walk->first_damage)
		return SOURCE_ENDED;
	diag_fail(diag, "%s is damaged: cannot read the block at byte %" PRIu64 " of %zu",
		  input->name, walk->first_damage, input->size);
	return SOURCE_FAILED;
}

static bool read_streams(struct additions *additions, struct capture_file *capture,
			 struct cursor cursor)
{
	for (size_t count = wire_take_below(&cursor, MOST_STREAMS); count; count--) {
		struct stream_id id = { .buffer = wire_take_below(&cursor, MOST_STREAMS) };

		id.cpu = wire_take_below(&cursor, MAX_CPUS);
		vec_push(&additions->streams, id);
	}
	while (wire_has_more(&cursor)) {
		int32_t tid = wire_take_below(&cursor, INT32_MAX);

		capture_thread(capture, tid)->thread.tgid = wire_take_below(&cursor, INT32_MAX);
		capture_name_thread(capture, tid, span_of(wire_take_text(&cursor)));
	}
	return !cursor.has_failed;
}

int additions_open(struct additions *additions, const struct dat_file *file,
		   struct capture_file *capture, struct diag *diag)
{
	struct cursor cursor = dat_file_at(file, file->first_options_end);
	uint32_t version = take_version(&cursor);
	struct addition_walk walk = { 0 };

	if (version > ADDITIONS_VERSION)
		return diag_fail(diag,
				 "%s is a version %" PRIu32 " recording, from a later dtracefs; "
				 "this one reads up to version %d",
				 file->input->name, version, ADDITIONS_VERSION);
	*additions = (struct additions){ file, file->input, dat_file_offset(file, &cursor), version,
					 .damage = &capture->damage };

	bool is_whole = additions_next(additions, &walk, ADDITION_STREAMS) &&
			read_streams(additions, capture,
				     wire_cursor(walk.bytes.bytes, walk.bytes.length)) &&
			additions_next(additions, &walk, ADDITION_SETUP);

	if (is_whole)
		additions->setup =
			wire_cursor(arena_copy(file->arena, walk.bytes.bytes, walk.bytes.length),
				    walk.bytes.length)
				.rest;
	strbuf_free(&walk.bytes);
	return is_whole ? 0
			: diag_fail(diag,
				    "%s is damaged or cut short: cannot read what was recorded, "
				    "which is said after byte %" PRIu64 " of %zu",
				    file->input->name, additions->start, file->input->size);
}

void additions_free(struct additions *additions)
{
	vec_free(&additions->streams);
}

static enum source_status next_page(struct record_source *source, struct record_batch *batch,
				    struct diag *diag)
{
	struct added_stream *stream = CONTAINER_OF(source, struct added_stream, stream.source);
	struct addition_walk *walk = &stream->walk;

	while (stream->used + stream->layout.page_size > walk->bytes.length) {
		strbuf_truncate(&walk->bytes, 0);
		stream->used = 0;
		if (!additions_next(stream->additions, walk, stream->kind))
			return addition_walk_end(stream->additions, walk, diag);
	}
	if (!stream->records)
		stream->records =
			xcalloc(ring_page_capacity(&stream->layout), sizeof(struct record));

	bool is_whole =
		ring_page_decode(&stream->layout, (uint8_t *)walk->bytes.bytes + stream->used,
				 stream->records, batch);

	stream->used += stream->layout.page_size;
	source->size_read = walk->offset;
	batch->follows_loss |= walk->follows_gap;
	batch->lost = 0;
	walk->follows_gap = false;
	if (!is_whole)
		addition_walk_note_damage(walk);
	return SOURCE_BATCH;
}

static void close_stream(struct stream *base)
{
	struct added_stream *stream = CONTAINER_OF(base, struct added_stream, stream);

	strbuf_free(&stream->walk.bytes);
	free(stream->records);
	free(stream);
}

struct stream *additions_open_stream(const struct additions *additions, size_t index)
{
	struct added_stream *stream = xmalloc(sizeof(*stream));
	const struct dat_file *file = additions->file;
	const struct catalog *catalog = &file->catalog->catalog;
	struct stream_id id = additions->streams.items[index];

	*stream = (struct added_stream){
		.stream = { { .next = next_page,
			      .cpu = id.cpu,
			      .buffer = id.buffer,
			      .size = file->input->size },
			    close_stream },
		.additions = additions,
		.kind = ADDITION_PAGES + index,
		.layout = { file->page_size, catalog->long_size, catalog->is_swapped },
	};
	return &stream->stream;
}
