/*
 * output_file.h - a file that only its owner can read, and that grows by whole pieces.
 *
 * The first failure is kept in `error`, and after it nothing more is written or read.
 */
#pragma once

#include <stdint.h>

#include "dcore/base/diag.h"

struct output_file {
	const char *path;
	int fd;
	bool is_regular;
	int error; /* an errno, or 0 */
	uint64_t size;
	/* Optional. The run is waiting for this file: it is called at each write, and no sync is
	 * made. */
	void (*attend)(void *context);
	void *context;
};

int output_file_open(struct output_file *file, const char *path, struct diag *diag);
/* Only where there is nothing of that name. Sets errno if it fails. */
int output_file_create(struct output_file *file, const char *path);
/* Into an empty file. */
void output_file_copy(struct output_file *file, const struct output_file *original);
void output_file_close(struct output_file *file);

/* Adds all the bytes or none, and empties the buffer. Returns where they went. */
uint64_t output_file_append(struct output_file *file, struct strbuf *bytes);
void output_file_write(struct output_file *file, const void *bytes, size_t size, uint64_t offset);
void output_file_read(struct output_file *file, void *bytes, size_t size, uint64_t offset);
/* Some file systems tell of a full disk only now. */
void output_file_sync(struct output_file *file);
/* Gives back the room that a failed write took. */
void output_file_cut(struct output_file *file, uint64_t size);
