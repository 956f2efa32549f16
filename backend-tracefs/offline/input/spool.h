/*
 * spool.h - records sorted into streams in a temporary file, for a format that cannot be read one
 * CPU at a time. Memory holds one block of each stream. A forked child may do the writing.
 */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

struct stream_id {
	unsigned buffer;
	int cpu;
};

struct spool;

struct spool *spool_create(const struct stream_id *ids, size_t count, struct diag *diag);
int spool_add(struct spool *spool, size_t stream, const struct record *record, struct diag *diag);
/* `lost` is 0 if the number is not known. */
int spool_add_loss(struct spool *spool, size_t stream, uint64_t lost, struct diag *diag);
int spool_finish(struct spool *spool, struct diag *diag);
/* Closing the reader frees the spool. */
struct format_reader *spool_reader(struct spool *spool);
