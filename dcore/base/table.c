#include "dcore/base/table.h"

#include <stdalign.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The value comes first in `bytes`, then the key. */
struct table_entry {
	uint64_t hash;
	size_t key_size;
	alignas(max_align_t) char bytes[];
};

struct table_slot {
	uint64_t hash;
	struct table_entry *entry;
};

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
static struct table_slot *slot_for(const struct table *table, uint64_t hash, const void *key,
				   size_t key_size)
{
	size_t mask = table->capacity - 1;

	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		struct table_slot *slot = &table->slots[i];

		if (!slot->entry)
			return slot;
		if (slot->hash == hash && slot->entry->key_size == key_size &&
		    is_same_key(slot->entry->bytes + table->value_size, key, key_size))
			return slot;
	}
}

static void grow(struct table *table)
{
	size_t capacity = table->capacity ? table->capacity * 2 : 16;
	struct table_slot *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t old = 0; old < table->capacity; old++) {
		size_t i = table->slots[old].hash & (capacity - 1);

		if (!table->slots[old].entry)
			continue;
		while (slots[i].entry)
			i = (i + 1) & (capacity - 1);
		slots[i] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
}

__attribute__((flatten)) void *table_find(const struct table *table, const void *key,
					  size_t key_size)
{
	if (!table->count)
		return NULL;

	struct table_slot *slot = slot_for(table, XXH3_64bits(key, key_size), key, key_size);

	return slot->entry ? slot->entry->bytes : NULL;
}

void *table_insert(struct table *table, const void *key, size_t key_size, bool *added)
{
	if (2 * table->count >= table->capacity)
		grow(table);

	uint64_t hash = XXH3_64bits(key, key_size);
	struct table_slot *slot = slot_for(table, hash, key, key_size);

	if (added)
		*added = !slot->entry;
	if (!slot->entry) {
		slot->hash = hash;
		slot->entry = xcalloc(1, sizeof(*slot->entry) + table->value_size + key_size + 1);
		slot->entry->hash = hash;
		slot->entry->key_size = key_size;
		if (key_size)
			memcpy(slot->entry->bytes + table->value_size, key, key_size);
		table->count++;
	}
	return slot->entry->bytes;
}

void table_remove(struct table *table, void *value)
{
	struct table_entry *entry = CONTAINER_OF(value, struct table_entry, bytes);
	struct table_slot *slots = table->slots;
	size_t mask = table->capacity - 1;
	size_t hole = entry->hash & mask;

	while (slots[hole].entry != entry)
		hole = (hole + 1) & mask;
	/* Pull back each later entry whose search would otherwise stop at the hole. */
	for (size_t i = (hole + 1) & mask; slots[i].entry; i = (i + 1) & mask) {
		if (((i - slots[i].hash) & mask) >= ((i - hole) & mask)) {
			slots[hole] = slots[i];
			hole = i;
		}
	}
	slots[hole].entry = NULL;
	table->count--;
	free(entry);
}

const void *table_key(const struct table *table, const void *value, size_t *key_size)
{
	if (key_size)
		*key_size = CONTAINER_OF(value, struct table_entry, bytes)->key_size;
	return (const char *)value + table->value_size;
}

void *table_next(const struct table *table, size_t *cursor)
{
	while (*cursor < table->capacity) {
		struct table_entry *entry = table->slots[(*cursor)++].entry;

		if (entry)
			return entry->bytes;
	}
	return NULL;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->capacity; i++)
		free(table->slots[i].entry);
	free(table->slots);
	*table = (struct table){ .value_size = table->value_size };
}
