/* run.h - what changes while a plan is carried out, and the chain of sinks that firings go down. */
#pragma once

#include "backend-tracefs/capture/plan.h"
#include "dcore/output/printer.h"
#include "dcore/vm/vm.h"

/* News that firings are missing. Recordings have these numbers. */
struct firing_loss {
	enum {
		LOSS_GAP = 0, /* from now on, of any that come through `buffers`, which may be 0 */
		LOSS_SOMEWHERE = 1, /* they are counted, but nobody can say when they were */
		LOSS_MISSES = 2,    /* from now on, of those that the run's `misses` says */
		LOSS_KINDS
	} kind;
	unsigned buffers;
};

/* It passes on what it gets to `next`, though it may keep a firing for a while. The VM is last. */
struct sink {
	void (*fire)(struct sink *sink, struct run *run, const struct firing *firing);
	/* Optional; the run passes it on. A thread has a new id, or with 0 has gone. */
	void (*move_thread)(struct sink *sink, int32_t tid, int32_t new_tid);
	/* Optional; the run passes it on. No firing may be kept back across it. */
	void (*lose)(struct sink *sink, struct run *run, struct firing_loss loss);
	struct sink *next;
};

struct run {
	const struct plan *plan;
	struct vm *vm;
	struct printer *printer;
	struct sink *sinks;
	struct sink vm_sink;
	int64_t only_cpu;	   /* of -x cpu, or -1 */
	struct observer *observer; /* or NULL */

	uint64_t start_time;
	uint64_t all_on_time;	 /* a hit before this may have begun before its buffer was on */
	uint64_t no_ticks_until; /* a recording lacks all that happened up to then */
	uint64_t pause_due;	 /* when a recorder wants RUN_PAUSES, by the clock; or 0 */
	const bool *has_exited;	 /* the VM's flag */
	bool has_stopped;
	bool skips_firings; /* the user will not wait for those that are left */
	bool is_direct;	    /* for this batch, no filter or sink stands before the VM */

	struct table drops;    /* by reason: see run_count_drops() */
	uint64_t missed_count; /* firings that a tracer is known to have skipped */
	uint64_t gap_count; /* times that a gap has begun or ended, so that pairs may be broken */
	int ftrace_gaps, perf_gaps; /* that are open */
	uint8_t *misses; /* by enabled probe: how the kernel is missing it, as for vm_set_gap() */
	uint64_t memory_count;		     /* of the addresses given to data in records */
	uint64_t *user_frames;		     /* of the stack that was walked last */
	struct unwind_guess *user_guess;     /* of the same, if a recorder has set it; or NULL */
	struct raised_semaphore *semaphores; /* see semaphores.h */
	struct arena arena;
};

/* When a listener last looked at what it remembers. Starts zeroed. */
struct gap_mark {
	uint64_t gap_count, time;
};

struct run *run_create(const struct plan *plan, struct host *host, struct printer *printer);
void run_free(struct run *run);
/* Puts a sink just before the VM. */
void run_add_sink(struct run *run, struct sink *sink);

/* Counts firings that were given up, for the next report. */
void run_count_drops(struct run *run, const char *reason, uint64_t count);
void run_lose(struct run *run, struct firing_loss loss);
/* Between these two, records of such buffers are missing. Gaps may overlap. */
void run_open_gap(struct run *run, unsigned buffers);
void run_close_gap(struct run *run, unsigned buffers);
/* A gap of no length: a firing that should have come now will not. */
void run_lose_firing(struct run *run, unsigned buffers);
/* Sets `misses`. Unlike a gap, they part no pair of hits: an entry replaces any earlier one. */
void run_set_misses(struct run *run, const uint8_t *misses);
/* Tells the user of firings that were lost outside any gap. */
void run_report_missed(struct run *run, uint64_t count, const char *reason);
/* For a firing made of two hits, given `gap_count` as of the first. Counts it if it is not. */
bool run_pair_is_whole(struct run *run, uint64_t gap_count);
/* Whether records are missing since the mark, which moves to `time`. In a gap they always are. */
bool run_has_gap_since(const struct run *run, struct gap_mark *mark, uint64_t time);
void run_report_drops(struct run *run);

/* A thread's self-> variables follow it to a new id, or with 0 go with it. */
void run_move_thread(struct run *run, int32_t tid, int32_t new_tid);
/* Says that a target has exited, unless the run is quiet. */
void run_announce_exit(const struct run *run, struct printer *printer, int32_t pid);

static inline void sink_pass(struct sink *sink, struct run *run, const struct firing *firing)
{
	sink->next->fire(sink->next, run, firing);
}

/* For BEGIN, END and ticks. */
static inline void run_fire_builtin(struct run *run, const struct firing *firing)
{
	if (run->skips_firings)
		run_count_drops(run, "not run after a second interrupt", 1);
	else
		run->sinks->fire(run->sinks, run, firing);
}

/* Whether the run is to have what a thread does at that time. */
static inline bool run_admits(struct run *run, uint64_t time, int32_t tid)
{
	const struct thread_filter *filter = run->plan->thread_filter;

	return !filter ||
	       (time >= run->start_time && filter->admits(filter->context, run, time, tid));
}

/* Runs a kernel probe's clauses, unless the firing is from before BEGIN or another CPU's. */
static inline void run_fire_admitted(struct run *run, const struct firing *firing)
{
	if (firing->timestamp >= run->start_time &&
	    (run->only_cpu < 0 || run->only_cpu == firing->cpu))
		run_fire_builtin(run, firing);
}

void run_fire_indirectly(struct run *run, const struct firing *firing);

/* The same, if its own thread is admitted. */
static inline void run_fire(struct run *run, const struct firing *firing)
{
	if (run->is_direct && firing->timestamp >= run->start_time)
		vm_fire(run->vm, firing);
	else
		run_fire_indirectly(run, firing);
}

/* Between these two the sinks and filters stay as they are. */
static inline void run_begin_batch(struct run *run)
{
	run->is_direct = run->sinks == &run->vm_sink && !run->plan->thread_filter &&
			 run->only_cpu < 0 && !run->skips_firings &&
			 !run->plan->program->options->noshortcuts;
}

static inline void run_end_batch(struct run *run)
{
	run->is_direct = false;
}
