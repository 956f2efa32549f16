/* arena.h - many small objects with one owner. A zeroed arena is empty and ready. */
#pragma once

#include "dcore/base/alloc.h"

struct arena {
	struct arena_block *newest;
	size_t used; /* bytes taken from the newest block */
};

/* Zeroed, and aligned for any type. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
