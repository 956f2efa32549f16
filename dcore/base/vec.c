#include "dcore/base/vec.h"

void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count < *capacity)
		return items;
	*capacity = *capacity ? *capacity * 2 : 8;
	return xrealloc(items, *capacity * item_size);
}
