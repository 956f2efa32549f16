/*
 * stream.h - output that cannot keep a run from ending when its reader has stopped.
 *
 * In `dtracefs ... | less`, a write blocks once the pipe is full, and Ctrl-C would never end the
 * run. The streams made here wait for a pipe, a socket or a terminal as long as it takes. But once
 * `interrupted` is set and the reader takes nothing for two seconds, they say so, and from then on
 * fail with EINTR.
 */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "dcore/base/diag.h"

enum {
	OUTPUT_PATIENCE_SECONDS = 2
};

/* Takes over a stream with nothing in its buffer, and returns the one to use in its place. */
FILE *output_guard(FILE *stream, const volatile sig_atomic_t *interrupted);
/* For appending. A FIFO's first reader is waited for in the same way. With NULL, sets errno. */
FILE *output_open(const char *path, const volatile sig_atomic_t *interrupted);
/* Fails if anything that was ever written to the stream is lost. */
int output_flush(FILE *stream, struct diag *diag);
