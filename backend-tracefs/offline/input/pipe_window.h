/* pipe_window.h - reads forward through a pipe as its bytes come, and keeps only those in use. */
#pragma once

#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/input/span.h"

struct pipe_window {
	int fd;
	/* Is told before each read, and often during a wait. May be NULL. */
	struct parse_watcher *watcher;
	struct strbuf bytes;
	uint64_t offset; /* of the first of those */
	bool has_ended;
	bool was_left; /* it has ended only because the watcher gave up */
};

/*
 * What has come from `offset` on: `size` bytes at least, unless the pipe ends first. It is valid
 * until the next call, whose offset must lie within it or at its end.
 */
struct span pipe_window_at(struct pipe_window *window, uint64_t offset, size_t size);
void pipe_window_free(struct pipe_window *window);
