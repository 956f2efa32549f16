/*
 * stream_writer.h - writes a recording to a pipe, and never waits for it while the run goes on.
 *
 * What the pipe will not take yet is queued, and when the queue is full its oldest chunk gives way.
 */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "backend-tracefs/kernel/description.h"
#include "backend-tracefs/record/block_writer.h"

struct stream_request {
	FILE *out; /* from dcore/output/stream.h; it is taken over */
	const char *name;
	bool holds_back; /* every chunk, until the end: all that is written then fits the room */
	const volatile sig_atomic_t *interrupted;
};

struct block_writer *stream_writer_open(const struct stream_request *request,
					const struct kernel_description *kernel);
/* Waits for the reader to take the rest. */
int stream_writer_finish(struct block_writer *blocks, struct diag *diag);
