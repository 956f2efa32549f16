/* sample.h - all that happened in a stretch of a run, handed over for another thread to read. */
#pragma once

#include "backend-tracefs/engine/namer.h"
#include "dcore/aggregate/changes.h"
#include "dcore/ir/program.h"
#include "dcore/vm/vm.h"

enum activity {
	ACTIVITY_FIRINGS,
	ACTIVITY_KERNEL_UPDATES,
	ACTIVITY_DROPS,
	ACTIVITY_ERRORS,
	ACTIVITY_KINDS
};

struct sample {
	uint64_t from, to; /* since BEGIN; what happened at `from` is in the sample before */
	uint64_t origin;   /* the timestamp of BEGIN */
	bool is_last;
	bool is_overdue;   /* it was held back past a frame's end, so it may fill many frames */
	double share_read; /* of a recording */
	uint64_t activity[ACTIVITY_KINDS];
	struct strbuf text; /* what the program printed, if a view has asked for it */
	size_t aggregation_count;
	struct gains *gains; /* for each aggregation */
	size_t size;	     /* about how many bytes it holds */
	struct host *names;  /* who is yet to name its addresses; NULL once it has labels */
	/* For each row of the gains in turn, of each of its keys, with a NUL. */
	struct strbuf labels;
};

/* Fills in the gains and the VM's activity. The text must be there already. */
void sample_take(struct sample *sample, struct vm *vm, const struct program *program);
/* On the tracing thread: leaves the naming of its addresses to the namer. */
void sample_share(struct sample *sample, struct namer *namer);
/* Gives it its labels, unless it has them. */
void sample_label(struct sample *sample);
void sample_free(struct sample *sample);
