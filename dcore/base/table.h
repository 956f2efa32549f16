/*
 * table.h - an open-addressing hash table from byte strings to values of one size.
 *
 * A value stays at its address until its entry is removed. A zeroed table with
 * `value_size` set is empty and ready.
 *
 * A packed table is for very many small entries. It lays them end to end in large blocks, aligned
 * to 8 bytes, and only table_keep() and table_free() give their memory back.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/alloc.h"

struct table {
	size_t value_size;
	size_t count;
	size_t capacity; /* zero or a power of two */
	void **values;	 /* of each slot */
	struct table_block *blocks;
	bool is_packed;
};

#define TABLE_OF(type) ((struct table){ .value_size = sizeof(type) })

void *table_find(const struct table *table, const void *key, size_t key_size);
/* The key's value, zeroed if it is new. `added` may be NULL. */
NEVER_NULL void *table_insert(struct table *table, const void *key, size_t key_size, bool *added);
/*
 * Makes room for so many entries in all. Do so before copying keys from a large table: they come in
 * the order of their hashes, and would pile up at one end of a small one.
 */
void table_reserve(struct table *table, size_t count);
void table_remove(struct table *table, void *value);
/* Removes each entry that `keeps` rejects. In a packed table the others move. */
void table_keep(struct table *table, bool (*keeps)(void *value, void *context), void *context);
/* The key that a value is filed under, followed by a NUL. `key_size` may be NULL. */
const void *table_key(const struct table *table, const void *value, size_t *key_size);
/* The next value at or after `*cursor`, in no order. The table must not change meanwhile. */
void *table_next(const struct table *table, size_t *cursor);
/* Leaves the table empty and ready. */
void table_free(struct table *table);

/* `value` is a pointer variable that the caller has declared. */
#define table_each(value, table) \
	for (size_t value##_cursor = 0; ((value) = table_next(table, &value##_cursor));)
