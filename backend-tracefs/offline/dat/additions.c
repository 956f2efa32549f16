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

struct cursor additions_at(const struct additions *additions, uint64_t offset, size_t least_size)
{
	struct cursor cursor = wire_cursor(additions->input->bytes, additions->input->size);

	cursor.is_swapped = additions->is_swapped;
	if (additions->pipe)
		cursor.rest = pipe_window_at(additions->pipe, offset, least_size);
	else
		cursor_bytes(&cursor, offset);
	return cursor;
}

/* Moves to the next thing that looks like a block. False at the end of the file. */
static bool search(const struct additions *additions, struct addition_walk *walk)
{
	for (;;) {
		struct cursor cursor = additions_at(additions, ++walk->offset, SECTION_HEADER_SIZE);

		input_file_release(additions->input, &walk->released, walk->offset);
		if (take_mark(&cursor)) {
			addition_walk_note_damage(walk);
			return true;
		}
		if (cursor.has_failed)
			return false;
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

struct block {
	uint32_t kind;
	uint32_t size; /* unpacked */
	struct cursor packed;
};

/* The last block of a ring spans all its unused room, of which nothing is read. */
static bool take_block(const struct additions *additions, uint64_t offset, struct block *block)
{
	struct cursor cursor = additions_at(additions, offset, ADDITION_HEADER_SIZE);
	bool is_marked = take_mark(&cursor);
	uint64_t length = cursor_integer(&cursor, 8);
	uint64_t packed_size = length - (ADDITION_HEADER_SIZE - SECTION_HEADER_SIZE);

	block->kind = cursor_integer(&cursor, 4);
	if (!is_marked || cursor_integer(&cursor, 4) != addition_check(block->kind, length))
		return false;
	block->size = cursor_integer(&cursor, 4);
	if (cursor.has_failed || block->kind == ADDITION_LAST || block->kind == ADDITION_UNUSED)
		return !cursor.has_failed;
	if (packed_size > 2 * (uint64_t)LARGEST_ADDITION)
		return false;
	cursor = additions_at(additions, offset, ADDITION_HEADER_SIZE + packed_size);
	cursor_bytes(&cursor, ADDITION_HEADER_SIZE);
	cursor.rest = cursor_bytes(&cursor, packed_size);
	block->packed = cursor;
	return !cursor.has_failed;
}

/* A ring is gone round once at most. */
static bool jump(const struct additions *additions, struct addition_walk *walk, struct block *block)
{
	uint64_t target = cursor_integer(&block->packed, 8);

	if (!additions->file || block->size != (uint32_t)~target || target < additions->start ||
	    (target <= walk->place && walk->has_wrapped))
		return false;
	walk->has_wrapped |= target <= walk->place;
	walk->released = walk->offset = target;
	return true;
}

/* Behind the last block of a ring that was never finished lie parts of its earlier rounds. */
static bool may_go_on(const struct additions *additions, const struct addition_walk *walk)
{
	return !walk->has_wrapped || !diag_failed(additions->damage);
}

static void note_early_end(const struct additions *additions, struct addition_walk *walk)
{
	if (!additions->file)
		walk->is_cut = !additions->pipe || !additions->pipe->was_left;
	/* A file that just stops has been reported as unfinished already. */
	else if (!diag_failed(additions->damage))
		addition_walk_note_damage(walk);
}

bool additions_next(const struct additions *additions, struct addition_walk *walk, uint32_t kind)
{
	walk->offset = walk->offset ?: additions->start;
	while (!walk->has_ended) {
		struct block block = { 0 };

		walk->place = walk->offset;
		if (!take_block(additions, walk->offset, &block)) {
			if (span_is_empty(additions_at(additions, walk->offset, 1).rest) ||
			    !may_go_on(additions, walk) || !search(additions, walk))
				break;
			continue;
		}
		if (block.kind == ADDITION_LAST)
			return false;
		if (block.kind == ADDITION_UNUSED)
			break;
		input_file_release(additions->input, &walk->released, walk->offset);
		walk->offset += ADDITION_HEADER_SIZE + span_length(block.packed.rest);
		if (block.kind == ADDITION_JUMP && !jump(additions, walk, &block))
			addition_walk_note_damage(walk);
		if (block.kind == kind && unpack(walk, block.packed.rest, block.size))
			return true;
		if (walk->follows_gap && !may_go_on(additions, walk))
			break;
	}
	walk->has_ended = true;
	note_early_end(additions, walk);
	return false;
}

enum source_status addition_walk_end(const struct additions *additions,
				     const struct addition_walk *walk, struct diag *diag)
{
	const struct input_file *input = additions->input;
	autofree char *size = additions->pipe ? xstrdup("") : xasprintf(" of %zu", input->size);

	if (!walk->first_damage)
		return SOURCE_ENDED;
	diag_fail(diag, "%s is damaged: cannot read the block at byte %" PRIu64 "%s", input->name,
		  walk->first_damage, size);
	return SOURCE_FAILED;
}

static bool read_threads(struct capture_file *capture, struct cursor cursor)
{
	while (wire_has_more(&cursor)) {
		int32_t tid = wire_take_below(&cursor, INT32_MAX);

		capture_thread(capture, tid)->thread.tgid = wire_take_below(&cursor, INT32_MAX);
		capture_name_thread(capture, tid, span_of(wire_take_text(&cursor)));
	}
	return !cursor.has_failed;
}

static bool read_streams(struct additions *additions, struct capture_file *capture,
			 struct cursor cursor, bool *has_threads)
{
	for (size_t count = wire_take_below(&cursor, MOST_STREAMS); count; count--) {
		struct stream_id id = { .buffer = wire_take_below(&cursor, MOST_STREAMS) };

		id.cpu = wire_take_below(&cursor, MAX_CPUS);
		vec_push(&additions->streams, id);
	}
	*has_threads = wire_has_more(&cursor);
	return read_threads(capture, cursor);
}

/* A ring has them at the start of each chunk, and its oldest is where a replay starts. */
static void read_threads_of_ring(const struct additions *additions, struct capture_file *capture,
				 struct addition_walk *walk)
{
	if (additions_next(additions, walk, ADDITION_THREADS) && !walk->first_damage &&
	    !read_threads(capture, wire_cursor(walk->bytes.bytes, walk->bytes.length)))
		addition_walk_note_damage(walk);
	if (!diag_failed(&capture->damage))
		addition_walk_end(additions, walk, &capture->damage);
}

int additions_check_version(const struct additions *additions, struct diag *diag)
{
	if (additions->version <= ADDITIONS_VERSION)
		return 0;
	return diag_fail(diag,
			 "%s is a version %" PRIu32 " recording, from a later dtracefs; "
			 "this one reads up to version %d",
			 additions->input->name, additions->version, ADDITIONS_VERSION);
}

bool additions_take_setup(struct additions *additions, struct addition_walk *walk,
			  struct arena *arena)
{
	if (!additions_next(additions, walk, ADDITION_SETUP))
		return false;

	size_t size = walk->bytes.length;

	additions->setup = wire_cursor(arena_copy(arena, walk->bytes.bytes, size), size).rest;
	additions->start = walk->offset;
	return true;
}

int additions_open(struct additions *additions, const struct dat_file *file,
		   struct capture_file *capture, struct diag *diag)
{
	struct cursor cursor = dat_file_at(file, file->first_options_end);
	uint32_t version = take_version(&cursor);
	struct addition_walk walk = { 0 };
	bool has_threads;

	*additions = (struct additions){ file,
					 file->input,
					 .is_swapped = cursor.is_swapped,
					 dat_file_offset(file, &cursor),
					 version,
					 .damage = &capture->damage };
	if (additions_check_version(additions, diag) < 0)
		return -1;

	bool is_whole =
		additions_next(additions, &walk, ADDITION_STREAMS) &&
		read_streams(additions, capture, wire_cursor(walk.bytes.bytes, walk.bytes.length),
			     &has_threads) &&
		additions_take_setup(additions, &walk, file->arena);

	if (is_whole && additions->streams.count && !has_threads)
		read_threads_of_ring(additions, capture, &walk);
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
