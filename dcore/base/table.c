#include "dcore/base/table.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dcore/base/huge.h"

/* An entry is the size of its key in 32 bits, the value, the key and a NUL. */
enum {
	LOOSE_HEADER = alignof(max_align_t), /* from a malloc() of its own to the value */
	PACKED_ALIGNMENT = 8,
	FIRST_BLOCK_SIZE = 256,
	LARGEST_BLOCK_SIZE = 16 << 20,
	FIRST_CAPACITY = 16,
	VAST_CAPACITY = 1 << 23,
	SLOTS_AHEAD = 32 /* how far a walk looks, so that its cache misses overlap */
};

struct table_block {
	struct table_block *older;
	size_t size, used;
	alignas(PACKED_ALIGNMENT) char bytes[];
};

/* The slots' hashes follow their values, so that a search reads few bytes. An empty one has 0. */
static uint32_t *hashes_of(const struct table *table)
{
	return (uint32_t *)(table->values + table->capacity);
}

static uint32_t hash_of(const void *key, size_t key_size)
{
	return (uint32_t)XXH3_64bits(key, key_size) | UINT32_C(1) << 31;
}

static uint32_t key_size_of(const void *value)
{
	return ((const uint32_t *)value)[-1];
}

/* Constant sizes, so that the usual keys are compared without a call. */
static inline bool is_same_key(const void *a, const void *b, size_t size)
{
	if (size == sizeof(uint64_t))
		return !memcmp(a, b, sizeof(uint64_t));
	if (size == sizeof(uint32_t))
		return !memcmp(a, b, sizeof(uint32_t));
	return !size || !memcmp(a, b, size);
}

/* The slot that holds the key, or the empty one where it belongs. */
static size_t slot_for(const struct table *table, uint32_t hash, const void *key, size_t key_size)
{
	const uint32_t *hashes = hashes_of(table);
	size_t mask = table->capacity - 1, i = hash & mask;

	for (; hashes[i]; i = (i + 1) & mask)
		if (hashes[i] == hash && key_size_of(table->values[i]) == key_size &&
		    is_same_key((char *)table->values[i] + table->value_size, key, key_size))
			break;
	return i;
}

/* For a key that the table lacks. */
static void place(struct table *table, uint32_t hash, void *value)
{
	uint32_t *hashes = hashes_of(table);
	size_t mask = table->capacity - 1, i = hash & mask;

	while (hashes[i])
		i = (i + 1) & mask;
	hashes[i] = hash;
	table->values[i] = value;
}

/* In a vast table, a cache miss costs more than a longer search, and the memory matters. */
static size_t most_entries(size_t capacity)
{
	return capacity / 4 * (capacity < VAST_CAPACITY ? 2 : 3);
}

void table_reserve(struct table *table, size_t count)
{
	struct table old = *table;

	while (most_entries(table->capacity) < count)
		table->capacity = 2 * table->capacity ?: FIRST_CAPACITY;
	if (table->capacity == old.capacity)
		return;
	table->values = huge_calloc(table->capacity, sizeof(*table->values) + sizeof(uint32_t));
	for (size_t i = 0; i < old.capacity; i++)
		if (hashes_of(&old)[i])
			place(table, hashes_of(&old)[i], old.values[i]);
	free(old.values);
}

/* Zeroed bytes, with room before them for the size of a key. */
static char *take_packed(struct table *table, size_t size)
{
	struct table_block *block = table->blocks;

	size = roundup(size + sizeof(uint32_t), PACKED_ALIGNMENT);
	if (!block || block->size - block->used < size) {
		size_t usual = block ? MIN(2 * block->size, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
		size_t room = MAX(PACKED_ALIGNMENT + size, usual);

		block = huge_calloc(1, sizeof(*block) + room);
		*block = (struct table_block){ table->blocks, room, PACKED_ALIGNMENT };
		table->blocks = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

static OUT_OF_LINE void *make_entry(struct table *table, const void *key, size_t key_size)
{
	size_t size = table->value_size + key_size + 1;
	char *value = table->is_packed ? take_packed(table, size)
				       : (char *)xcalloc(1, LOOSE_HEADER + size) + LOOSE_HEADER;

	((uint32_t *)value)[-1] = key_size;
	if (key_size)
		memcpy(value + table->value_size, key, key_size);
	table->count++;
	return value;
}

static void free_entry(const struct table *table, void *value)
{
	if (!table->is_packed)
		free((char *)value - LOOSE_HEADER);
}

__attribute__((flatten)) void *table_find(const struct table *table, const void *key,
					  size_t key_size)
{
	if (!table->count)
		return NULL;

	size_t i = slot_for(table, hash_of(key, key_size), key, key_size);

	return hashes_of(table)[i] ? table->values[i] : NULL;
}

void *table_insert(struct table *table, const void *key, size_t key_size, bool *added)
{
	if (table->count >= most_entries(table->capacity))
		table_reserve(table, table->count + 1);

	uint32_t hash = hash_of(key, key_size), *hashes = hashes_of(table);
	size_t i = slot_for(table, hash, key, key_size);

	if (added)
		*added = !hashes[i];
	if (!hashes[i]) {
		hashes[i] = hash;
		table->values[i] = make_entry(table, key, key_size);
	}
	return table->values[i];
}

void table_remove(struct table *table, void *value)
{
	uint32_t *hashes = hashes_of(table);
	size_t mask = table->capacity - 1;
	size_t hole = hash_of(table_key(table, value, NULL), key_size_of(value)) & mask;

	while (table->values[hole] != value)
		hole = (hole + 1) & mask;
	/* Pull back each later entry whose search would otherwise stop at the hole. */
	for (size_t i = (hole + 1) & mask; hashes[i]; i = (i + 1) & mask) {
		if (((i - hashes[i]) & mask) >= ((i - hole) & mask)) {
			hashes[hole] = hashes[i];
			table->values[hole] = table->values[i];
			hole = i;
		}
	}
	hashes[hole] = 0;
	table->values[hole] = NULL;
	table->count--;
	free_entry(table, value);
}

static void free_blocks(struct table_block *block)
{
	for (struct table_block *older; block; block = older) {
		older = block->older;
		free(block);
	}
}

static void repack(struct table *table)
{
	struct table_block *old = table->blocks;
	void *value;

	table->blocks = NULL;
	for (size_t cursor = 0; (value = table_next(table, &cursor));) {
		size_t size = table->value_size + key_size_of(value) + 1;
		char *moved = take_packed(table, size);

		memcpy(moved - sizeof(uint32_t), (char *)value - sizeof(uint32_t),
		       sizeof(uint32_t) + size);
		table->values[cursor - 1] = moved;
	}
	free_blocks(old);
}

void table_keep(struct table *table, bool (*keeps)(void *value, void *context), void *context)
{
	/* A removal moves entries from slot to slot, so none is made during the walk. */
	autofree void **rejected = xcalloc(table->count, sizeof(*rejected));
	size_t count = 0;
	void *value;

	table_each(value, table)
		if (!keeps(value, context))
			rejected[count++] = value;
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(rejected[MIN(i + SLOTS_AHEAD, count - 1)]);
		table_remove(table, rejected[i]);
	}
	if (table->is_packed)
		repack(table);
}

const void *table_key(const struct table *table, const void *value, size_t *key_size)
{
	if (key_size)
		*key_size = key_size_of(value);
	return (const char *)value + table->value_size;
}

void *table_next(const struct table *table, size_t *cursor)
{
	for (size_t i = *cursor; i < table->capacity; i++) {
		__builtin_prefetch(table->values[(i + SLOTS_AHEAD) & (table->capacity - 1)]);
		if (table->values[i]) {
			*cursor = i + 1;
			return table->values[i];
		}
	}
	return NULL;
}

void table_free(struct table *table)
{
	void *value;

	if (!table->is_packed)
		table_each(value, table)
			free_entry(table, value);
	free_blocks(table->blocks);
	free(table->values);
	*table = (struct table){ .value_size = table->value_size, .is_packed = table->is_packed };
}
