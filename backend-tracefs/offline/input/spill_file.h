/*
 * spill_file.h - a temporary file that splits records into one stream for each CPU and buffer.
 *
 * The merge reads each CPU at its own pace, which a format such as text, with all CPUs mixed, does
 * not allow. Memory holds one block of each stream. A forked child may do the writing.
 */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

struct stream_id {
	unsigned buffer;
	int cpu;
};

struct spill_file;

struct spill_file *spill_create(const struct stream_id *ids, size_t count, struct diag *diag);
/* It gets the next number. */
void spill_add_stream(struct spill_file *spill, struct stream_id id);
int spill_add(struct spill_file *spill, size_t stream, const struct record *record,
	      struct diag *diag);
/* `lost` is 0 if the number is not known. */
int spill_add_loss(struct spill_file *spill, size_t stream, uint64_t lost, struct diag *diag);
/* Of an unknown number of records, before all those that the stream has. */
void spill_begin_with_loss(struct spill_file *spill, size_t stream);
int spill_finish(struct spill_file *spill, struct diag *diag);
/* Closing the reader frees the spill file. */
struct format_reader *spill_reader(struct spill_file *spill);
