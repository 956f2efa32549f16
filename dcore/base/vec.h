/* vec.h - a typed growing array on the heap. A zeroed vector is empty and ready. */
#pragma once

#include "dcore/base/alloc.h"

#define VEC(type)                        \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
	}

/* Room for one more item. */
NEVER_NULL void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* Variadic so that the item may be a compound literal. It must not read the vector. */
#define vec_push(vec, ...)                                                                      \
	((vec)->items =                                                                         \
		 vec_grow((vec)->items, (vec)->count, &(vec)->capacity, sizeof(*(vec)->items)), \
	 (vec)->items[(vec)->count++] = (__VA_ARGS__))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* `item` points at each element in turn. */
#define vec_each(item, vec)                                                                    \
	for (__auto_type(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; \
	     (item)++)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
