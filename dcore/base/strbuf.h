/* strbuf.h - a growing run of bytes, always followed by a NUL. A zeroed one is empty. */
#pragma once

#include "dcore/base/alloc.h"

struct strbuf {
	char *bytes;
	size_t length, capacity;
};

/* Adds `length` bytes for the caller to fill, and returns the first. */
NEVER_NULL char *strbuf_extend(struct strbuf *buffer, size_t length);
void strbuf_add(struct strbuf *buffer, const void *bytes, size_t length);
void strbuf_puts(struct strbuf *buffer, const char *text);
void strbuf_putc(struct strbuf *buffer, char byte);
void strbuf_repeat(struct strbuf *buffer, char byte, size_t times);
void strbuf_printf(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void strbuf_truncate(struct strbuf *buffer, size_t length);
/* Appends all that is left of a file. Fails with EFBIG once the buffer passes `limit`. */
int strbuf_read_fd(struct strbuf *buffer, int fd, size_t limit);
int strbuf_read_file(struct strbuf *buffer, int directory, const char *path, size_t limit);
NEVER_NULL const char *strbuf_text(const struct strbuf *buffer);
/* Hands the text to the caller and leaves the buffer empty. */
NEVER_NULL char *strbuf_take(struct strbuf *buffer);
void strbuf_free(struct strbuf *buffer);

#define STRBUF(name) __attribute__((cleanup(strbuf_free))) struct strbuf name = { 0 }
