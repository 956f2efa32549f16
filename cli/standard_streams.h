/* standard_streams.h - standard output and error, from the start of main to its end. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "dcore/base/diag.h"

struct standard_streams {
	FILE *plain_out, *plain_err;
};

/* Call it before any file is opened, which could take the descriptor of a stream that is closed. */
struct standard_streams standard_streams_open(void);
/* Makes both guarded streams. */
void standard_streams_guard(const volatile sig_atomic_t *interrupted);
/* Prints the diag's error. Fails if output was lost, or if nobody would read the messages. */
int standard_streams_close(const struct standard_streams *streams, struct diag *diag);

/* Whether the path is "-", or another name for the same pipe or file. */
bool is_standard_output(const char *path);
/*
 * For a recording, which nothing else may write into. Returns a descriptor of its own for standard
 * output. What commands print there goes to standard error from now on.
 */
int standard_output_take(struct diag *diag);
