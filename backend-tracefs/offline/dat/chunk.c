#include "backend-tracefs/offline/dat/chunk.h"

#include <sys/param.h>

static bool get_bytes(struct chunk *chunk, struct decompressor *decompressor)
{
	struct chunk_memory *memory = &chunk->memory;
	const char *packed = strbuf_text(&memory->packed);

	if (memory->capacity < chunk->size) {
		memory->bytes = xrealloc(memory->bytes, chunk->size);
		memory->capacity = chunk->size;
	}
	if (!chunk->is_compressed)
		return input_file_read(chunk->file, memory->bytes, chunk->size, chunk->place) ==
		       chunk->size;
	return decompressor_run(decompressor,
				(struct span){ packed, packed + memory->packed.length },
				memory->bytes, chunk->size);
}

static void decode_page(struct chunk_memory *memory, const struct page_layout *layout,
			const uint8_t *bytes)
{
	size_t most = memory->records.count + ring_page_capacity(layout);
	struct decoded_page page;

	if (memory->records.capacity < most) {
		memory->records.capacity = MAX(most, 2 * memory->records.count);
		memory->records.items = xrealloc(memory->records.items,
						 memory->records.capacity * sizeof(struct record));
	}
	page.is_whole = ring_page_decode(
		layout, bytes, memory->records.items + memory->records.count, &page.batch);
	memory->records.count += page.batch.count;
	vec_push(&memory->pages, page);
}

void chunk_unpack(struct chunk *chunk, struct decompressor *decompressor)
{
	struct chunk_memory *memory = &chunk->memory;

	memory->records.count = memory->pages.count = 0;
	if (!get_bytes(chunk, decompressor))
		return;
	for (size_t offset = 0; offset < chunk->size; offset += chunk->layout.page_size)
		decode_page(memory, &chunk->layout, memory->bytes + offset);

	/* Only now have the records stopped moving. */
	const struct record *next = memory->records.items;

	vec_each(page, &memory->pages) {
		page->batch.records = next;
		next += page->batch.count;
	}
}

void chunk_memory_free(struct chunk_memory *memory)
{
	strbuf_free(&memory->packed);
	free(memory->bytes);
	vec_free(&memory->records);
	vec_free(&memory->pages);
	*memory = (struct chunk_memory){ 0 };
}
