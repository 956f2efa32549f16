/* survey.h - what a recording holds, counted in one pass. */
#pragma once

#include "backend-tracefs/offline/input/recording.h"
#include "dcore/base/table.h"

enum {
	MOST_LISTED_LOSSES = 20
};

struct thread_tally {
	int32_t tid;
	uint64_t count;
	uint64_t cpu_time; /* between the switches that have both its ends */
	uint64_t named_at;
	char name[16]; /* its last, or empty */
};

/* A stretch from which records are missing. */
struct surveyed_loss {
	int cpu;	 /* or -1 */
	uint64_t count;	 /* or 0 if that is not known */
	uint64_t after;	 /* the last time before it, or 0 */
	uint64_t before; /* the first time after it, or 0 */
};

struct survey {
	uint64_t count, first, last;
	bool has_nanoseconds; /* some time is not a whole number of microseconds */
	bool has_switches;
	uint64_t broken_switches; /* that take a CPU from another thread than had it */
	struct table events;	  /* of uint64_t, by "system:name" */
	struct table threads;	  /* of struct thread_tally, by id */
	struct table cpus;	  /* of bool, by number */
	uint64_t loss_count;
	VEC(struct surveyed_loss) losses; /* the earliest MOST_LISTED_LOSSES, in order */
};

void survey_init(struct survey *survey);
void survey_free(struct survey *survey);
/* Uses up the recording's sources. Damage is left in the diag, and the rest is counted. */
void survey_records(struct survey *survey, struct recording *recording, struct diag *diag);

/* Counts one event, but for its name. */
struct thread_tally *survey_add(struct survey *survey, uint64_t time, int32_t cpu, int32_t tid);
void survey_name(struct thread_tally *thread, uint64_t time, const char *name, size_t size);
void survey_add_loss(struct survey *survey, struct surveyed_loss loss);
