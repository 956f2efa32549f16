/*
 * merge.h - turns per-CPU record streams into one stream in time order.
 *
 * A thread can enter a call on one CPU and return on another, so self-> variables are right only
 * if records run in order. An empty buffer does not prove that its CPU has nothing older to
 * deliver, so the caller says up to which time all records have arrived.
 */
#pragma once

#include "backend-tracefs/stream/record_source.h"

/* A record in its place among those of all sources. */
struct merged_record {
	const struct record *record;
	uint32_t source;
	int32_t cpu;
};

struct merge_consumer {
	/* The records that come next. Returns 0 to go on; or, to stop, how many of them it took. */
	size_t (*take)(void *context, const struct merged_record *records, size_t count);
	/* Records were lost after the last that this source gave. `count` is 0 if unknown. */
	void (*lost)(void *context, size_t source, uint64_t count);
	/* Nothing more will come from a source that should have had more. */
	void (*fail)(void *context, size_t source);
	void *context;
};

struct merge;

/* A source that fails is reported in the diag and ends; the others go on. */
struct merge *merge_create(struct record_source *const *sources, size_t count,
			   struct merge_consumer consumer, struct diag *diag);
void merge_free(struct merge *merge);

/* Asks each idle source again. Call it once the records up to the next limit have arrived. */
void merge_refresh(struct merge *merge);
/* Whether a record is waiting, and its time. */
bool merge_next_time(const struct merge *merge, uint64_t *timestamp);
/* The time of the record that one source has waiting, or UINT64_MAX. */
uint64_t merge_source_time(const struct merge *merge, size_t source);
/* Hands over every record that is no later than `limit`. */
void merge_run(struct merge *merge, uint64_t limit);
/* The latest time handed over. */
uint64_t merge_time(const struct merge *merge);
/* How many records have come after a later one. */
uint64_t merge_late_count(const struct merge *merge);
