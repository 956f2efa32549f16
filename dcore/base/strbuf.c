#include "dcore/base/strbuf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *strbuf_extend(struct strbuf *buffer, size_t length)
{
	size_t start = buffer->length;

	if (!buffer->bytes || start + length >= buffer->capacity) {
		buffer->capacity = 2 * (start + length) + 32;
		buffer->bytes = xrealloc(buffer->bytes, buffer->capacity);
	}
	buffer->length += length;
	buffer->bytes[buffer->length] = '\0';
	return buffer->bytes + start;
}

void strbuf_add(struct strbuf *buffer, const void *bytes, size_t length)
{
	if (length)
		memcpy(strbuf_extend(buffer, length), bytes, length);
}

void strbuf_puts(struct strbuf *buffer, const char *text)
{
	strbuf_add(buffer, text, strlen(text));
}

void strbuf_putc(struct strbuf *buffer, char byte)
{
	*strbuf_extend(buffer, 1) = byte;
}

void strbuf_repeat(struct strbuf *buffer, char byte, size_t times)
{
	memset(strbuf_extend(buffer, times), byte, times);
}

void strbuf_printf(struct strbuf *buffer, const char *format, ...)
{
	char short_text[256];
	autofree char *long_text = NULL;
	va_list arguments;

	va_start(arguments, format);

	size_t length = vsnprintf(short_text, sizeof(short_text), format, arguments);

	va_end(arguments);
	if (length >= sizeof(short_text)) {
		va_start(arguments, format);
		long_text = xvasprintf(format, arguments);
		va_end(arguments);
	}
	strbuf_puts(buffer, long_text ?: short_text);
}

void strbuf_truncate(struct strbuf *buffer, size_t length)
{
	if (length < buffer->length) {
		buffer->length = length;
		buffer->bytes[length] = '\0';
	}
}

int strbuf_read_fd(struct strbuf *buffer, int fd, size_t limit)
{
	char chunk[16384];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		strbuf_add(buffer, chunk, got);
		if (buffer->length > limit) {
			errno = EFBIG;
			return -1;
		}
	}
	return got < 0 ? -1 : 0;
}

int strbuf_read_file(struct strbuf *buffer, int directory, const char *path, size_t limit)
{
	autoclose int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : strbuf_read_fd(buffer, fd, limit);
}

const char *strbuf_text(const struct strbuf *buffer)
{
	return buffer->bytes ? buffer->bytes : "";
}

char *strbuf_take(struct strbuf *buffer)
{
	char *text = buffer->bytes ? buffer->bytes : xstrdup("");

	*buffer = (struct strbuf){ 0 };
	return text;
}

void strbuf_free(struct strbuf *buffer)
{
	free(buffer->bytes);
	*buffer = (struct strbuf){ 0 };
}
