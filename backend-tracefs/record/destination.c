#include "backend-tracefs/record/destination.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/record/stream_writer.h"
#include "dcore/output/stream.h"

enum {
	CHUNKS_IN_ROOM = 16,
	LEAST_CHUNKS = 3,
	LEAST_CHUNK = 2 << 10,
	LEAST_QUEUE = 64 << 10,
};

bool destination_is_ring(const struct options *options)
{
	return options->recordsize || options->bufpolicy == BUFFER_RING;
}

static bool is_fifo(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool destination_can_be_copied(const struct destination *destination)
{
	struct stat status;

	return destination->fd < 0 &&
	       (stat(destination->path, &status) < 0 || S_ISREG(status.st_mode));
}

static FILE *open_stream(struct destination *destination, const volatile sig_atomic_t *interrupted)
{
	if (destination->fd < 0)
		return output_open(destination->path, interrupted);

	FILE *out = fdopen(destination->fd, "w");

	if (!out)
		return NULL;
	destination->fd = -1;
	return output_guard(out, interrupted);
}

int destination_open(struct destination *destination, const struct system *system,
		     const volatile sig_atomic_t *interrupted, struct diag *diag)
{
	if (destination->fd < 0 && !is_fifo(destination->path)) {
		destination->file = dat_writer_open(destination->path, diag);
		destination->blocks =
			destination->file ? dat_writer_blocks(destination->file) : NULL;
		return destination->file ? 0 : -1;
	}

	struct stream_request request = {
		.name = destination->fd < 0 ? destination->path : "standard output",
		.holds_back = destination_is_ring(system->options),
		.interrupted = interrupted,
	};

	request.out = open_stream(destination, interrupted);
	if (!request.out)
		return diag_errno(diag, "cannot record to %s", request.name);
	destination->blocks = stream_writer_open(&request, &system->kernel);
	return 0;
}

int destination_bound(struct destination *destination, const struct options *options,
		      uint64_t chunk_overhead, struct diag *diag)
{
	struct block_writer *blocks = destination->blocks;
	bool is_ring = destination_is_ring(options);
	uint64_t start = blocks->chunk_used;
	uint64_t least =
		start + (is_ring ? LEAST_CHUNKS * (LEAST_CHUNK + chunk_overhead) : LEAST_QUEUE);

	if (!is_ring && destination->file)
		return 0;
	if (options->recordsize && (uint64_t)options->recordsize < least)
		return diag_fail(diag,
				 "recordsize is too small for this script's probes and this "
				 "machine's threads: it takes at least %" PRIu64 "k",
				 howmany(least, 1024));
	blocks->room = MAX((uint64_t)(options->recordsize ?: options->bufsize), least);
	blocks->chunk_size = (blocks->room - start) / CHUNKS_IN_ROOM;
	return 0;
}

void destination_close(struct destination *destination)
{
	block_writer_free(destination->blocks);
	if (destination->fd >= 0)
		close(destination->fd);
}
