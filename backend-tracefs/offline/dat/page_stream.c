/*
 * page_stream.c - pages come from chunks, which the unpacker has read and decoded ahead.
 *
 * Pages stand alone, so a damaged one costs only its own records. The stream marks the gap as a
 * loss, reads on, and fails at its end with the place of the first damage.
 */
#include "backend-tracefs/offline/dat/page_stream.h"

#include <inttypes.h>
#include <sys/param.h>

#include "backend-tracefs/offline/input/file_window.h"

enum {
	MAX_CHUNK_SIZE = 1 << 26,
	MOST_CHUNKS_AHEAD = 16,
	LARGEST_READ = 1 << 16,
	READ_AHEAD_SIZE = 1 << 22, /* for all of a file's streams together */
};

/* Clocks can step back a little. More than this, and one of the two times is wrong. */
#define MAX_STEP_BACK UINT64_C(1000000000)

struct page_stream {
	struct stream stream;
	const struct dat_file *file;
	struct page_layout layout;
	bool is_compressed;
	uint64_t start;
	uint64_t offset; /* in the file, of the next page or chunk */
	uint64_t left;	 /* bytes of pages, or compressed chunks */
	uint64_t place;	 /* in the file, of the page or chunk being read */
	struct file_window window;
	struct chunk chunks[MOST_CHUNKS_AHEAD]; /* a ring */
	size_t first_chunk, chunk_count, queued_size;
	size_t pages_used;	   /* of the first */
	struct chunk_memory spare; /* of the last one used, for the next */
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

static void cut_short(struct page_stream *stream)
{
	note_damage(stream, "are cut short");
	stream->left = 0;
}

static size_t read_ahead_share(const struct dat_file *file)
{
	return READ_AHEAD_SIZE / file->extents.count;
}

static struct chunk *chunk_at(struct page_stream *stream, size_t position)
{
	return &stream->chunks[(stream->first_chunk + position) % MOST_CHUNKS_AHEAD];
}

/* These two pass the next chunk and return the size of its pages; or return 0 at damage. */
static size_t take_plain_chunk(struct page_stream *stream)
{
	uint64_t file_size = stream->file->input->size;
	size_t page_size = stream->layout.page_size;
	size_t size = MIN(MIN(stream->left, file_size - MIN(stream->offset, file_size)),
			  MAX(stream->window.step, page_size));

	size -= size % page_size;
	stream->offset += size;
	stream->left -= size;
	return size;
}

static size_t take_compressed_chunk(struct page_stream *stream)
{
	const uint8_t *header = file_window_at(&stream->window, stream->offset, CHUNK_HEADER_SIZE);

	if (!header)
		return 0;

	uint32_t packed_size = load_32(header, stream->layout.is_swapped);
	uint32_t size = load_32(header + sizeof(packed_size), stream->layout.is_swapped);

	if (!size || size > MAX_CHUNK_SIZE || size % stream->layout.page_size ||
	    packed_size > 2 * MAX_CHUNK_SIZE)
		return 0;

	const uint8_t *packed =
		file_window_at(&stream->window, stream->offset + CHUNK_HEADER_SIZE, packed_size);

	if (!packed)
		return 0;
	strbuf_truncate(&stream->spare.packed, 0);
	strbuf_add(&stream->spare.packed, packed, packed_size);
	stream->offset += CHUNK_HEADER_SIZE + (uint64_t)packed_size;
	stream->left--;
	return size;
}

static bool queue_chunk(struct page_stream *stream)
{
	uint64_t place = stream->offset;
	size_t size =
		stream->is_compressed ? take_compressed_chunk(stream) : take_plain_chunk(stream);

	if (!size)
		return false;

	struct chunk *chunk = chunk_at(stream, stream->chunk_count++);

	*chunk = (struct chunk){ stream->file->input,	place,		size,
				 stream->is_compressed, stream->layout, .memory = stream->spare };
	stream->spare = (struct chunk_memory){ 0 };
	stream->queued_size += size;
	unpacker_add(stream->file->unpacker, chunk);
	return true;
}

static void drop_first_chunk(struct page_stream *stream)
{
	struct chunk *chunk = chunk_at(stream, 0);

	chunk_memory_free(&stream->spare);
	stream->spare = chunk->memory;
	stream->queued_size -= chunk->size;
	stream->first_chunk++;
	stream->chunk_count--;
	stream->pages_used = 0;
}

/* Makes the first chunk in the queue one that has pages. Returns false if there is none left. */
static bool reach_whole_chunk(struct page_stream *stream)
{
	size_t share = read_ahead_share(stream->file);
	/* Many readings stop near the start, so none goes further ahead than it has come. */
	size_t most = MIN(stream->first_chunk + 1, MOST_CHUNKS_AHEAD);

	for (;; drop_first_chunk(stream)) {
		while (stream->left && stream->chunk_count < most && stream->queued_size <= share &&
		       queue_chunk(stream))
			continue;
		if (!stream->chunk_count)
			break;

		const struct chunk *first = chunk_at(stream, 0);

		unpacker_finish(stream->file->unpacker, first);
		stream->place = first->place;
		if (first->memory.pages.count)
			return true;
		note_damage(stream,
			    stream->is_compressed ? "cannot be decompressed" : "cannot be read");
		stream->follows_gap = true;
	}
	if (stream->left) {
		stream->place = stream->offset;
		cut_short(stream);
	}
	return false;
}

static const struct decoded_page *next_page(struct page_stream *stream)
{
	if (stream->pages_used && stream->pages_used == chunk_at(stream, 0)->memory.pages.count)
		drop_first_chunk(stream);
	if (!stream->pages_used && !reach_whole_chunk(stream))
		return NULL;
	if (stream->pages_used && !stream->is_compressed)
		stream->place += stream->layout.page_size;
	return &chunk_at(stream, 0)->memory.pages.items[stream->pages_used++];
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

static void take_page(struct page_stream *stream, const struct decoded_page *page,
		      struct record_batch *batch)
{
	struct record *records = (struct record *)page->batch.records;

	*batch = page->batch;
	batch->follows_loss |= stream->follows_gap;
	stream->follows_gap = !page->is_whole;
	if (!page->is_whole)
		note_damage(stream, "have a corrupt page");
	if (!batch->count)
		return;
	if (stream->last_time - MIN(stream->last_time, MAX_STEP_BACK) > records->timestamp)
		note_damage(stream, "go back in time");
	stream->last_time = records[batch->count - 1].timestamp;
	convert_times(&stream->file->time, records, batch->count);
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct page_stream *stream = CONTAINER_OF(source, struct page_stream, stream.source);
	const struct input_file *input = stream->file->input;
	const struct decoded_page *page = next_page(stream);

	source->size_read = page ? stream->place - stream->start : source->size;
	if (page) {
		take_page(stream, page, batch);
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
		unpacker_finish(stream->file->unpacker, chunk_at(stream, 0));
	file_window_free(&stream->window);
	chunk_memory_free(&stream->spare);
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
		.window = { file->input, .step = MIN(read_ahead_share(file) / 4, LARGEST_READ) },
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
