/* destination.h - opens what --record names, as a file or as a stream, and bounds it. */
#pragma once

#include <signal.h>

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/record/dat_writer.h"

struct destination {
	const char *path;
	int fd; /* what was standard output, if that is meant; or -1 */

	struct block_writer *blocks; /* once it is open */
	struct dat_writer *file;     /* the same, or NULL for a stream */
};

int destination_open(struct destination *destination, const struct system *system,
		     const volatile sig_atomic_t *interrupted, struct diag *diag);
/* Before it is open. A stream is not, nor is a device. */
bool destination_can_be_copied(const struct destination *destination);
/* Whether it will drop old chunks to stay within a size. */
bool destination_is_ring(const struct options *options);
/* Once the setup has been written. Every chunk will begin with up to `chunk_overhead` bytes. */
int destination_bound(struct destination *destination, const struct options *options,
		      uint64_t chunk_overhead, struct diag *diag);
void destination_close(struct destination *destination);
