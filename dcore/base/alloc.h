/* alloc.h - heap memory that is never NULL, and scope-bound owners. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define ALWAYS_INLINE inline __attribute__((always_inline))
/* For the rare part of a hot function, which then has fewer registers to save. */
#define OUT_OF_LINE __attribute__((noinline))
#define UNUSED __attribute__((unused))

/* These abort when memory runs out. What a D program can grow is bounded by its options. */
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

void free_variable(void *variable);
void close_variable(const int *fd);

#define autofree __attribute__((cleanup(free_variable)))
#define autoclose __attribute__((cleanup(close_variable)))
