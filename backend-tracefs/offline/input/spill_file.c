/* spill_file.c - each block says where its stream goes on. */
#include "backend-tracefs/offline/input/spill_file.h"

#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/offline/input/temporary_file.h"

enum {
	BLOCK_SIZE = 1 << 17
};

struct block {
	uint64_t next; /* 0 in the last */
	uint64_t lost;
	uint32_t follows_loss;
	uint32_t used;
	uint8_t entries[];
};

/* The record's bytes follow, padded to 8. */
struct entry {
	uint64_t timestamp, size;
};

#define BLOCK_ROOM (BLOCK_SIZE - sizeof(struct block))

struct stream_writer {
	struct stream_id id;
	struct block *block;	  /* being filled */
	uint64_t start, position; /* where the first is, and that will go, in blocks */
	bool begins_with_loss;
};

struct spill_file {
	struct format_reader reader;
	int fd;
	uint64_t block_count;
	VEC(struct stream_writer) writers;
};

struct spill_stream {
	struct stream stream;
	int fd;
	uint64_t position;
	bool has_ended, begins_with_loss;
	struct block *block;
	VEC(struct record) records;
};

static struct block *block_of(struct stream_writer *writer)
{
	if (!writer->block)
		writer->block = xcalloc(1, BLOCK_SIZE);
	return writer->block;
}

static int flush(struct spill_file *spill, struct stream_writer *writer, bool is_last,
		 struct diag *diag)
{
	struct block *block = block_of(writer);

	block->next = is_last ? 0 : spill->block_count++;
	if (write_temporary_file(spill->fd, block, sizeof(*block) + block->used,
				 writer->position * BLOCK_SIZE, diag) < 0)
		return -1;
	writer->position = block->next;
	*block = (struct block){ 0 };
	return 0;
}

int spill_add(struct spill_file *spill, size_t stream, const struct record *record,
	      struct diag *diag)
{
	struct block *block = block_of(&spill->writers.items[stream]);
	struct entry entry = { record->timestamp, record->size };
	size_t size = sizeof(entry) + roundup(entry.size, 8);

	if (size > BLOCK_ROOM)
		return diag_fail(diag, "a record of %u bytes is too long to replay", record->size);
	if (block->used + size > BLOCK_ROOM &&
	    flush(spill, &spill->writers.items[stream], false, diag) < 0)
		return -1;
	memcpy(block->entries + block->used, &entry, sizeof(entry));
	memcpy(block->entries + block->used + sizeof(entry), record->data, record->size);
	block->used += size;
	return 0;
}

int spill_add_loss(struct spill_file *spill, size_t stream, uint64_t lost, struct diag *diag)
{
	struct block *block = block_of(&spill->writers.items[stream]);

	if ((block->used || block->follows_loss) &&
	    flush(spill, &spill->writers.items[stream], false, diag) < 0)
		return -1;
	block->follows_loss = true;
	block->lost = lost;
	return 0;
}

void spill_begin_with_loss(struct spill_file *spill, size_t stream)
{
	spill->writers.items[stream].begins_with_loss = true;
}

void spill_add_stream(struct spill_file *spill, struct stream_id id)
{
	uint64_t start = spill->block_count++;

	vec_push(&spill->writers, (struct stream_writer){ id, .start = start, .position = start });
	spill->reader.stream_count++;
}

int spill_finish(struct spill_file *spill, struct diag *diag)
{
	for (size_t i = 0; i < spill->reader.stream_count; i++) {
		if (flush(spill, &spill->writers.items[i], true, diag) < 0)
			return -1;
		free(spill->writers.items[i].block);
		spill->writers.items[i].block = NULL;
	}
	return 0;
}

static void list_records(struct spill_stream *stream)
{
	const struct block *block = stream->block;
	struct entry entry;

	stream->records.count = 0;
	for (size_t at = 0; at < block->used; at += roundup(entry.size, 8)) {
		memcpy(&entry, block->entries + at, sizeof(entry));
		at += sizeof(entry);
		vec_push(&stream->records,
			 (struct record){ entry.timestamp, block->entries + at, entry.size });
	}
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct spill_stream *stream = CONTAINER_OF(source, struct spill_stream, stream.source);

	if (stream->has_ended)
		return SOURCE_ENDED;
	if (stream->begins_with_loss) {
		stream->begins_with_loss = false;
		*batch = (struct record_batch){ .follows_loss = true };
		return SOURCE_BATCH;
	}
	if (!stream->block)
		stream->block = xmalloc(BLOCK_SIZE);

	struct block *block = stream->block;
	ssize_t size = pread(stream->fd, block, BLOCK_SIZE, stream->position * BLOCK_SIZE);

	stream->has_ended = true;
	if (size < (ssize_t)sizeof(*block) || block->used > size - sizeof(*block)) {
		diag_errno(diag, "cannot read a temporary file back");
		return SOURCE_FAILED;
	}
	list_records(stream);
	stream->position = block->next;
	stream->has_ended = !block->next;
	source->size_read = block->next ? block->next * BLOCK_SIZE : source->size;
	*batch = (struct record_batch){ stream->records.items, stream->records.count,
					block->follows_loss, block->lost };
	return SOURCE_BATCH;
}

static void close_stream(struct stream *base)
{
	struct spill_stream *stream = CONTAINER_OF(base, struct spill_stream, stream);

	vec_free(&stream->records);
	free(stream->block);
	free(stream);
}

static struct stream *open_stream(struct format_reader *reader, size_t index)
{
	struct spill_file *spill = CONTAINER_OF(reader, struct spill_file, reader);
	struct spill_stream *stream = xmalloc(sizeof(*stream));
	const struct stream_writer *writer = &spill->writers.items[index];
	struct stream_id id = writer->id;
	/* The streams' blocks are mixed all through the file. */
	uint64_t size = lseek(spill->fd, 0, SEEK_END);

	*stream = (struct spill_stream){
		.stream = { { .next = next, .cpu = id.cpu, .buffer = id.buffer, .size = size },
			    close_stream },
		.fd = spill->fd,
		.position = writer->start,
		.begins_with_loss = writer->begins_with_loss,
	};
	return &stream->stream;
}

static void close_spill(struct format_reader *reader)
{
	struct spill_file *spill = CONTAINER_OF(reader, struct spill_file, reader);

	for (size_t i = 0; i < reader->stream_count; i++)
		free(spill->writers.items[i].block);
	vec_free(&spill->writers);
	close(spill->fd);
	free(spill);
}

struct spill_file *spill_create(const struct stream_id *ids, size_t count, struct diag *diag)
{
	int fd = open_temporary_file(diag);

	if (fd < 0)
		return NULL;

	struct spill_file *spill = xmalloc(sizeof(*spill));

	*spill = (struct spill_file){ { 0, open_stream, close_spill }, .fd = fd };
	for (size_t i = 0; i < count; i++)
		spill_add_stream(spill, ids[i]);
	return spill;
}

struct format_reader *spill_reader(struct spill_file *spill)
{
	return &spill->reader;
}
