/*
 * file_transfers.h - the files that data moves between, for the fsinfo probes read and write.
 *
 * Those fire at the return of a kernel function, where its arguments are gone. So each file is
 * noted at the function's entry, or at that of one which it calls once it has looked the file up.
 */
#pragma once

#include "backend-tracefs/providers/probe_file.h"

enum transfer_end {
	READ_END,
	WRITE_END,
	TRANSFER_ENDS
};

/* A zeroed one is ready. */
struct file_transfers {
	struct table calls;   /* by thread and function */
	struct table sources; /* those that are listened to */
};

/* For a function whose return fires the probe. Without `mounts`, no file is wanted. */
int file_transfers_plan(struct file_transfers *transfers, struct plan *plan, struct mounts *mounts,
			enum kernel_function function, enum transfer_end end, struct diag *diag);
/*
 * At that return: whether the probe fires. Gives the file, if one was wanted, and its offset. The
 * file is NULL if the call failed before it found one.
 */
bool file_transfers_find(struct file_transfers *transfers, const struct hit *hit,
			 enum kernel_function function, enum transfer_end end, bool has_failed,
			 const struct file **file, int64_t *offset);
void file_transfers_free(struct file_transfers *transfers);
