#include "dcore/host/name_pool.h"

#include <string.h>

const char *name_pool_add(struct name_pool *pool, const char *name)
{
	size_t length = strlen(name), count = pool->copies.count;
	const char **copy = table_find(&pool->copies, name, length);

	if (copy)
		return *copy;
	if (count == POOLED_NAMES || length >= POOLED_NAME_SIZE)
		return name;
	pool->copies.value_size = sizeof(*copy);
	copy = table_insert(&pool->copies, name, length, NULL);
	return *copy = memcpy(pool->names[count], name, length + 1);
}

void name_pool_free(struct name_pool *pool)
{
	table_free(&pool->copies);
}
