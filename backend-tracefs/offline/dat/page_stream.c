/*
 * page_stream.c - pages are read from the file through a file_window, or, if they are compressed,
 * from chunks that the unpacker has decompressed ahead.
 *
 * Pages stand alone, so a damaged one costs only its own records. The stream marks the gap as a
 * loss, reads on, and fails at its end with the place of the first damage.
 */
#include "backend-tracefs/offline/dat/page_stream.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/offline/input/file_window.h"
#include "backend-tracefs/stream/ring_page.h"

enum {
	MAX_CHUNK_SIZE = 1 << 26,
	MOST_CHUNKS_AHEAD = 16,
	MOST_MAPPED_STREAMS = 4,
	LARGEST_READ = 1 << 17,
	READ_AHEAD_SIZE = 1 << 22, /* for all of a file's streams together */
};

/* Clocks can step back a little. More than this, and one of the two times is wrong. */
#define MAX_STEP_BACK UINT64_C(1000000000)

struct queued_chunk {
	struct chunk chunk;
	uint64_t place;
};

struct page_stream {
	struct stream stream;
	const struct dat_file *file;
	struct page_layout layout;
	bool is_compressed;
	uint64_t start;
	uint64_t offset; /* in the file, of the next page or chunk */
	uint64_t left;	 /* bytes of pages, or chunks */
	uint64_t place;	 /* in the file, of the page or chunk being read */
	struct file_window window;
	struct queued_chunk chunks[MOST_CHUNKS_AHEAD]; /* a ring */
	size_t first_chunk, chunk_count, queued_size;
	size_t chunk_used; /* of the first */
	struct record *records;
	uint64_t last_time;
	uint64_t dropped;
	bool follows_gap;
	const char *damage;
	uint64_t damage_place;
};

static void note_damage(struct page_stream *stream, const char *what)
{
	if (!stream->damage) {
		stream->damage = what;
		stream->damage_place = stream->place;
	}
}

static const uint8_t *cut_short(struct page_stream *stream)
{
	note_damage(stream, "are cut short");
	stream->left = 0;
	return NULL;
}

static const uint8_t *next_plain_page(struct page_stream *stream)
{
	uint32_t size = stream->layout.page_size;

	if (!stream->left)
		return NULL;

	const uint8_t *page = file_window_at(&stream->window, stream->offset, size);

	stream->place = stream->offset;
	if (!page || stream->left < size)
		return cut_short(stream);
	stream->offset += size;
	stream->left -= size;
	return page;
}

static size_t read_ahead_share(const struct dat_file *file)
{
	return READ_AHEAD_SIZE / file->extents.count;
}

static struct queued_chunk *chunk_at(struct page_stream *stream, size_t position)
{
	return &stream->chunks[(stream->first_chunk + position) % MOST_CHUNKS_AHEAD];
}

/* Returns false, and leaves the stream as it is, if the chunk's header is damaged. */
static bool queue_chunk(struct page_stream *stream)
{
	const uint8_t *header = file_window_at(&stream->window, stream->offset, CHUNK_HEADER_SIZE);

	if (!header)
		return false;

	uint32_t packed_size = load_32(header, stream->layout.is_swapped);
	uint32_t size = load_32(header + sizeof(packed_size), stream->layout.is_swapped);

	if (!size || size > MAX_CHUNK_SIZE || size % stream->layout.page_size ||
	    packed_size > 2 * MAX_CHUNK_SIZE)
		return false;

	const uint8_t *packed =
		file_window_at(&stream->window, stream->offset + CHUNK_HEADER_SIZE, packed_size);

	if (!packed)
		return false;

	struct queued_chunk *queued = chunk_at(stream, stream->chunk_count++);
	uint8_t *bytes = xmalloc((size_t)size + packed_size);
	const char *copy = memcpy(bytes + size, packed, packed_size);

	*queued = (struct queued_chunk){
		{ .packed = { copy, copy + packed_size }, .bytes = bytes, .size = size },
		stream->offset,
	};
	unpacker_add(stream->file->unpacker, &queued->chunk);
	stream->queued_size += size;
	stream->offset += CHUNK_HEADER_SIZE + (uint64_t)packed_size;
	stream->left--;
	return true;
}

static void drop_first_chunk(struct page_stream *stream)
{
	struct chunk *chunk = &chunk_at(stream, 0)->chunk;

	free(chunk->bytes);
	stream->queued_size -= chunk->size;
	stream->first_chunk++;
	stream->chunk_count--;
	stream->chunk_used = 0;
}

/* Makes the first chunk in the queue a whole one. Returns false if there is none left. */
static bool reach_whole_chunk(struct page_stream *stream)
{
	size_t share = read_ahead_share(stream->file);

	for (;; drop_first_chunk(stream)) {
		while (stream->left && stream->chunk_count < MOST_CHUNKS_AHEAD &&
		       stream->queued_size <= share && queue_chunk(stream))
			continue;
		if (!stream->chunk_count)
			break;

		const struct queued_chunk *first = chunk_at(stream, 0);

		unpacker_finish(stream->file->unpacker, &first->chunk);
		stream->place = first->place;
		if (first->chunk.is_whole)
			return true;
		note_damage(stream, "cannot be decompressed");
		stream->follows_gap = true;
	}
	if (stream->left) {
		stream->place = stream->offset;
		cut_short(stream);
	}
	return false;
}

static const uint8_t *next_compressed_page(struct page_stream *stream)
{
	if (stream->chunk_used && stream->chunk_used == chunk_at(stream, 0)->chunk.size)
		drop_first_chunk(stream);
	if (!stream->chunk_used && !reach_whole_chunk(stream))
		return NULL;
	stream->chunk_used += stream->layout.page_size;
	return chunk_at(stream, 0)->chunk.bytes + stream->chunk_used - stream->layout.page_size;
}

static void convert_times(const struct dat_time *time, struct record *records, size_t count)
{
	if (!time->multiplier && !time->offset)
		return;
	for (struct record *record = records; record < records + count; record++) {
		uint64_t raw = record->timestamp;

		if (time->multiplier)
			raw = ((raw & UINT32_MAX) * time->multiplier >> time->shift) +
			      ((raw >> 32) * time->multiplier << (32 - time->shift));
		record->timestamp = raw + time->offset;
	}
}

static void decode(struct page_stream *stream, const uint8_t *page, struct record_batch *batch)
{
	if (!stream->records)
		stream->records =
			xmalloc(ring_page_capacity(&stream->layout) * sizeof(struct record));

	bool is_whole = ring_page_decode(&stream->layout, page, stream->records, batch);

	batch->follows_loss |= stream->follows_gap;
	stream->follows_gap = !is_whole;
	if (!is_whole)
		note_damage(stream, "have a corrupt page");
	if (!batch->count)
		return;
	if (stream->last_time - MIN(stream->last_time, MAX_STEP_BACK) > stream->records->timestamp)
		note_damage(stream, "go back in time");
	stream->last_time = stream->records[batch->count - 1].timestamp;
	convert_times(&stream->file->time, stream->records, batch->count);
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct page_stream *stream = CONTAINER_OF(source, struct page_stream, stream.source);
	const struct input_file *input = stream->file->input;
	const uint8_t *page =
		stream->is_compressed ? next_compressed_page(stream) : next_plain_page(stream);

	source->size_read = stream->offset - stream->start;
	if (page) {
		decode(stream, page, batch);
		return SOURCE_BATCH;
	}
	if (stream->dropped) {
		*batch = (struct record_batch){ .follows_loss = true, .lost = stream->dropped };
		stream->dropped = 0;
		return SOURCE_BATCH;
	}
	if (!stream->damage)
		return SOURCE_ENDED;
	diag_fail(diag, "%s is damaged: the events of CPU %d %s at byte %" PRIu64 " of %zu",
		  input->name, source->cpu, stream->damage, MIN(stream->damage_place, input->size),
		  input->size);
	return SOURCE_FAILED;
}

static void close_stream(struct stream *base)
{
	struct page_stream *stream = CONTAINER_OF(base, struct page_stream, stream);

	for (; stream->chunk_count; drop_first_chunk(stream))
		unpacker_finish(stream->file->unpacker, &chunk_at(stream, 0)->chunk);
	file_window_free(&stream->window);
	free(stream->records);
	free(stream);
}

static uint64_t count_dropped(const struct dat_file *file, struct stream_id id)
{
	struct span buffer = file->buffers.items[id.buffer].name;

	vec_each(drops, &file->drops)
		if (drops->cpu == (uint64_t)id.cpu &&
		    span_length(drops->buffer) == span_length(buffer) &&
		    !memcmp(drops->buffer.at, buffer.at, span_length(buffer)))
			return drops->count;
	return 0;
}

struct stream *page_stream_open(const struct dat_file *file, const struct dat_extent *extent)
{
	struct page_stream *stream = xmalloc(sizeof(*stream));
	const struct catalog *catalog = &file->catalog->catalog;

	*stream = (struct page_stream){
		.stream = { { .next = next,
			      .cpu = extent->id.cpu,
			      .buffer = extent->id.buffer,
			      .size = extent->size },
			    close_stream },
		.file = file,
		.layout = { extent->page_size, catalog->long_size, catalog->is_swapped },
		.is_compressed = extent->is_compressed,
		.start = extent->offset,
		.offset = extent->offset,
		.left = extent->size,
		.place = extent->offset,
		.window = { .file = file->input,
			    .step = file->extents.count > MOST_MAPPED_STREAMS
					    ? MIN(read_ahead_share(file), LARGEST_READ)
					    : 0 },
		.dropped = count_dropped(file, extent->id),
	};
	if (extent->is_compressed) {
		struct cursor cursor = dat_file_at(file, extent->offset);

		stream->left = cursor_integer(&cursor, 4);
		stream->offset += 4;
		if (!stream->left)
			cut_short(stream);
	}
	return &stream->stream;
}
