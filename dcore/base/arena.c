#include "dcore/base/arena.h"

#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

enum {
	FIRST_BLOCK_SIZE = 256, /* most arenas hold little */
	BLOCK_SIZE = 32 * 1024
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
	if (!arena->newest || arena->newest->size - arena->used < size) {
		size_t usual =
			arena->newest ? MIN(2 * arena->newest->size, BLOCK_SIZE) : FIRST_BLOCK_SIZE;
		size_t capacity = MAX(size, usual);
		struct arena_block *block = xcalloc(1, sizeof(*block) + capacity);

		block->older = arena->newest;
		block->size = capacity;
		*arena = (struct arena){ .newest = block };
	}
	arena->used += size;
	return arena->newest->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	autofree char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return arena_strdup(arena, text);
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	arena->used = 0;
}
