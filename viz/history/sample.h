/* sample.h - all that happened in a stretch of a run, copied so that another thread can read it. */
#pragma once

#include "dcore/aggregate/snapshot.h"
#include "dcore/ir/program.h"
#include "dcore/vm/vm.h"

enum activity {
	ACTIVITY_FIRINGS,
	ACTIVITY_KERNEL_UPDATES,
	ACTIVITY_DROPS,
	ACTIVITY_ERRORS,
	ACTIVITY_KINDS
};

/* What one aggregation gained. */
struct gains {
	struct aggregation_snapshot *snapshot;
	struct strbuf labels; /* of each row's keys in turn, each with its NUL */
};

struct sample {
	uint64_t from, to; /* since BEGIN; what happened at `from` is in the sample before */
	bool is_last;
	double share_read; /* of a recording */
	uint64_t activity[ACTIVITY_KINDS];
	struct strbuf text; /* what the program printed, if a view has asked for it */
	VEC(struct gains) gains;
};

/* Fills in the gains and the VM's activity. */
void sample_take(struct sample *sample, struct vm *vm, const struct program *program,
		 struct host *host);
void sample_free(struct sample *sample);
