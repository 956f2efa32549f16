/*
 * table.h - an open-addressing hash table from byte strings to values of one size.
 *
 * A value stays at its address until its entry is removed. A zeroed table with
 * `value_size` set is empty and ready.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dcore/base/alloc.h"

struct table {
	size_t value_size;
	size_t count;
	size_t capacity; /* zero or a power of two */
	struct table_slot *slots;
};

#define TABLE_OF(type) ((struct table){ .value_size = sizeof(type) })

void *table_find(const struct table *table, const void *key, size_t key_size);
/* The key's value, zeroed if it is new. `added` may be NULL. */
NEVER_NULL void *table_insert(struct table *table, const void *key, size_t key_size, bool *added);
void table_remove(struct table *table, void *value);
/* The key that a value is filed under, followed by a NUL. `key_size` may be NULL. */
const void *table_key(const struct table *table, const void *value, size_t *key_size);
/* The next value at or after `*cursor`, in no order. The table must not change meanwhile. */
void *table_next(const struct table *table, size_t *cursor);
/* Leaves the table empty and ready. */
void table_free(struct table *table);

/* `value` is a pointer variable that the caller has declared. */
#define table_each(value, table) \
	for (size_t value##_cursor = 0; ((value) = table_next(table, &value##_cursor));)
