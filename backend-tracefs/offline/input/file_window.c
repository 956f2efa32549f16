#include "backend-tracefs/offline/input/file_window.h"

#include <sys/param.h>

static void fill(struct file_window *window, uint64_t offset, size_t size)
{
	if (size > window->capacity) {
		window->capacity = size;
		window->bytes = xrealloc(window->bytes, size);
	}
	window->offset = offset;
	window->size = input_file_read(window->file, window->bytes, size, offset);
}

const uint8_t *file_window_at(struct file_window *window, uint64_t offset, size_t size)
{
	const struct input_file *file = window->file;

	if (offset > file->size || size > file->size - offset)
		return NULL;
	if (offset < window->offset || offset + size > window->offset + window->size)
		fill(window, offset, MAX(size, window->step));
	return window->size < size ? NULL : window->bytes + (offset - window->offset);
}

void file_window_free(struct file_window *window)
{
	free(window->bytes);
}
