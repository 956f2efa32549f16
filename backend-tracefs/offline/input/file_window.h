/*
 * file_window.h - reads forward through part of a file, and keeps little of it resident.
 *
 * It copies, since on a fault in a mapping the kernel maps up to megabytes around the address.
 */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"

/* It is ready once the first two members are set and the rest are zero. */
struct file_window {
	const struct input_file *file;
	size_t step; /* how much to copy at a time */
	uint8_t *bytes;
	uint64_t offset;
	size_t size, capacity;
};

/* Valid until the next call. NULL if the file does not give that many bytes there. */
const uint8_t *file_window_at(struct file_window *window, uint64_t offset, size_t size);
void file_window_free(struct file_window *window);
