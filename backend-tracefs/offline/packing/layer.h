/* layer.h - one layer of packing while it is taken off: where its contents go, and how it ends. */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/input/span.h"

enum {
	LAYER_STEP = 1 << 16 /* how much to take or give at a time */
};

struct layer {
	const struct input_file *file;
	const struct packing *packing;
	uint64_t first_size; /* of the file as it was given, before any layer came off */
	int fd;
	uint64_t size; /* so far */
	size_t released;
	struct diag *cut, *diag;
};

struct packing {
	const char *name;
	const char *command; /* that does the same, as a filter */
	int (*unpack)(struct layer *layer);
};

/* `position` is how far the packed file has been read. Fails once the contents are too large. */
int layer_write(struct layer *layer, const void *bytes, size_t size, size_t position);
/* All that was written is right, but the rest cannot be had. Returns 0. */
int layer_end_early(struct layer *layer, size_t position);
/* Nothing that was written can be trusted, since corruption shows late. Returns -1. */
int layer_fail_corrupt(struct layer *layer, const char *reason);
