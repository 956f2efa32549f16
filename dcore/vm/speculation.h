/* speculation.h - records that are held back until commit() or discard(). Ids start at 1. */
#pragma once

#include "dcore/vm/held_record.h"

struct speculation {
	bool is_active;
	struct record_queue records;
};

struct speculations {
	const struct options *options;
	VEC(struct speculation) buffers;
	VEC(int64_t) free_ids;
	uint64_t drops, failures;
};

/* Returns 0 if all nspec are in use. */
int64_t speculation_start(struct speculations *speculations);
/* NULL unless it is active. */
struct speculation *speculation_find(struct speculations *speculations, int64_t id);
/* Keeps a copy, or counts a drop. */
void speculation_hold(struct speculations *speculations, int64_t id, struct held_record record);
void speculation_end(struct speculations *speculations, int64_t id);
/* Ends every one, and counts those that were active as drops. */
void speculations_discard(struct speculations *speculations);
void speculations_free(struct speculations *speculations);
