#include "backend-tracefs/record/file_ring.h"

#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/record/block_writer.h"

static void write_at(struct file_ring *ring, struct strbuf *bytes, uint64_t offset)
{
	output_file_write(ring->file, bytes->bytes, bytes->length, offset);
	if (!ring->file->error)
		ring->file->size = MAX(ring->file->size, offset + bytes->length);
	strbuf_truncate(bytes, 0);
}

static void write_jump(struct file_ring *ring, uint64_t from, uint64_t to)
{
	STRBUF(jump);

	block_put_header(&jump, false, ADDITION_JUMP, ~to, sizeof(to));
	strbuf_add(&jump, &to, sizeof(to));
	write_at(ring, &jump, from);
}

static void cut(struct file_ring *ring, uint64_t size)
{
	if (!ring->file->error && ring->file->size > size)
		output_file_cut(ring->file, size);
}

static bool is_wrapped(const struct file_ring *ring)
{
	return ring->chunks.count && ring->chunks.items[0] > ring->position;
}

/* It spans what is left of earlier rounds, so that the file is still a row of sections. */
static void put_end(const struct file_ring *ring, uint32_t kind, struct strbuf *out)
{
	uint64_t end = is_wrapped(ring) ? ring->chunks.items[0] : ring->position + JUMP_SIZE;

	block_put_header(out, false, kind, 0, end - ring->position - ADDITION_HEADER_SIZE);
	strbuf_repeat(out, 0, JUMP_SIZE - ADDITION_HEADER_SIZE);
}

void file_ring_init(struct file_ring *ring, struct output_file *file, uint64_t limit)
{
	uint64_t start = file->size + JUMP_SIZE;

	*ring = (struct file_ring){ file, start, limit, .position = start };
	write_jump(ring, start - JUMP_SIZE, start);
}

void file_ring_copy(struct file_ring *ring, struct output_file *file,
		    const struct file_ring *original)
{
	*ring = (struct file_ring){ file, original->start, original->limit,
				    .position = original->position };
	vec_each(chunk, &original->chunks)
		vec_push(&ring->chunks, *chunk);
}

static bool is_in_the_way(const struct file_ring *ring, uint64_t place, uint64_t size)
{
	if (!ring->chunks.count)
		return false;
	if (place == ring->position)
		return is_wrapped(ring) && ring->chunks.items[0] < place + size;
	return is_wrapped(ring) || ring->chunks.items[0] < place + size;
}

static void make_room(struct file_ring *ring, uint64_t place, uint64_t size)
{
	uint64_t *oldest = ring->chunks.items;

	if (!is_in_the_way(ring, place, size))
		return;
	do
		memmove(oldest, oldest + 1, --ring->chunks.count * sizeof(*oldest));
	while (is_in_the_way(ring, place, size));
	if (!ring->chunks.count) {
		ring->position = ring->start;
		cut(ring, ring->start);
	}
	write_jump(ring, ring->start - JUMP_SIZE, ring->chunks.count ? *oldest : ring->start);
	if (!is_wrapped(ring))
		cut(ring, ring->position + JUMP_SIZE);
}

bool file_ring_put(struct file_ring *ring, struct strbuf *block, bool starts_chunk)
{
	uint64_t length = block->length, size = length + JUMP_SIZE;
	uint64_t place = ring->position + size > ring->limit ? ring->start : ring->position;

	make_room(ring, place, size);
	if (!ring->chunks.count)
		place = ring->start;
	if (place + size > ring->limit || (!ring->chunks.count && !starts_chunk)) {
		strbuf_truncate(block, 0);
		return false;
	}

	uint64_t previous = ring->position;

	if (starts_chunk)
		vec_push(&ring->chunks, place);
	ring->position = place + length;
	put_end(ring, ADDITION_UNUSED, block);
	write_at(ring, block, place);
	if (place != previous)
		write_jump(ring, previous, place);
	return true;
}

void file_ring_finish(struct file_ring *ring)
{
	STRBUF(last);

	put_end(ring, ADDITION_LAST, &last);
	write_at(ring, &last, ring->position);
}

void file_ring_free(struct file_ring *ring)
{
	vec_free(&ring->chunks);
}
