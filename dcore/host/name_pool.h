/*
 * name_pool.h - one lasting copy of each thread name, so that a row can be found by its address.
 *
 * Nothing is ever taken out, so the pool has a fixed size. Later names go without.
 */
#pragma once

#include "dcore/base/table.h"

enum {
	POOLED_NAME_SIZE = 16,
	POOLED_NAMES = 4096
};

/* A zeroed one is empty and ready. */
struct name_pool {
	struct table copies; /* of const char *, by name */
	char names[POOLED_NAMES][POOLED_NAME_SIZE];
};

/* The pool's copy; or the name itself, if there is no room for it. */
const char *name_pool_add(struct name_pool *pool, const char *name);
void name_pool_free(struct name_pool *pool);

/* `pool` may be NULL. */
static inline bool name_pool_has(const struct name_pool *pool, const char *text)
{
	return pool && (uintptr_t)text - (uintptr_t)pool->names < sizeof(pool->names);
}
