/*
 * plan.h - what a run will listen to, and the tracefs writes that arrange it.
 *
 * Making a plan reads the kernel's descriptions of itself and changes nothing.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/tracefs/steps.h"
#include "dcore/analysis/needs.h"
#include "dcore/base/table.h"
#include "dcore/output/printer.h"
#include "dcore/vm/vm.h"

/* One tracefs instance of the run. */
struct instance {
	const char *path;  /* from the root of tracefs */
	bool keeps_tables; /* starts before the others, and a loss in it makes the tables unknown */
	bool has_records;
	bool has_hists;
	int32_t pid; /* if not 0, it sees only that process and those that it starts */
};

/* Told how far the stream has come, after each round; and UINT64_MAX before END. */
struct timer {
	void (*advance)(void *context, uint64_t now);
	void *context;
};

struct binding;
struct prefilter;

/* May keep a firing, to run it later. Returns whether it did. */
struct firing_holder {
	bool (*take)(void *context, const struct firing *firing);
	void *context;
};

/* Stands between the run and the VM, to record it or to replay it. */
struct scribe {
	/* Calls vm_fire(). */
	void (*fire)(struct scribe *scribe, const struct firing *firing);
	/* Hears of plan_move_thread(). */
	void (*move_thread)(struct scribe *scribe, int32_t tid, int32_t new_tid);
};

/* Which of a probe's slots would serve another script too. */
struct slot_account {
	bool is_planned;
	uint64_t withheld; /* left empty because no clause reads them */
	uint64_t fetched;  /* numbers from the kernel, and not addresses of data that comes along */
};

struct plan {
	struct system *system;
	const struct program *program;
	struct needs *needs;
	struct arena arena;
	struct steps steps;
	const char *group;	 /* of the run's dynamic events, and the start of its other names */
	const char *tracer_name; /* if set, the tracer is every thread with this name */
	int32_t tracer_pid;	 /* 0 if a recording does not say */
	int32_t viewer_tid;	 /* the tracer's other thread, or 0 */
	unsigned name_count;
	VEC(struct instance *) instances;
	VEC(struct tap *) taps;
	VEC(struct tap *) sampled_taps;	  /* whose hits come through perf */
	struct tap *shared_companion;	  /* see companion.h */
	struct table *uretprobe_nestings; /* by thread; NULL if the run has no uretprobe */
	struct table taps_by_site;
	struct watches *watches;
	struct spaces *spaces;
	struct scribe *scribe; /* or NULL; set while planning only if the run is recorded */
	struct slot_account *slot_accounts; /* by the index of an enabled probe */
	uint64_t *user_frames;		    /* of the stack that was walked last */
	VEC(struct table *) tables;
	VEC(struct timer) timers;
	VEC(const char *) counting_kprobes; /* those that only hists listen to */
	int32_t target;			    /* the process with whose exit the run ends, or 0 */
	/* Optional. Finds what holds of every hit at which the VM has work to do. */
	struct prefilter (*narrow)(struct plan *plan, const struct enabled_probe *probe,
				   const struct binding *binding);

	/* Set when the run starts. */
	bool has_stopped;
	bool skips_firings; /* the user will not wait for those that are left */
	struct vm *vm;
	struct printer *printer;
	struct table drops;	     /* by reason: see plan_count_drops() */
	struct firing_holder holder; /* set only while it holds some */
	uint64_t start_time;
	uint64_t all_on_time;  /* a hit before this may have begun before its buffer was on */
	uint64_t missed_count; /* firings that a tracer is known to have skipped */
	uint64_t gap_count;    /* times that records were lost, so that pairs may be broken */
	uint64_t memory_count; /* of the addresses given to data in records */
};

struct plan *plan_create(struct system *system, const struct program *program);
void plan_free(struct plan *plan);

#define MAIN_INSTANCE "events"
#define TARGET_INSTANCE "target"
#define RENAMED_INSTANCE "renamed"
#define TABLE_INSTANCE "tables"

/* The instance for a purpose, which is made on first request. */
struct instance *plan_instance(struct plan *plan, const char *purpose);
/* An empty table that lasts as long as the plan. */
struct table *plan_table(struct plan *plan, size_t value_size);
/* A name for a dynamic event that no other run has. */
const char *plan_new_name(struct plan *plan);
/* Adds a write to a file of an instance. */
void plan_write(struct plan *plan, enum phase phase, const struct instance *instance,
		const char *file, const char *text);
/* Adds a trigger. One that defines or uses a variable must be removed by name. */
void plan_trigger(struct plan *plan, const struct instance *instance, const char *system,
		  const char *event, const char *text, bool has_variables);
/* Adds the writes that make, start and stop the instances. */
void plan_finish_instances(struct plan *plan);

/* Counts firings that were given up, for the next report. */
void plan_count_drops(struct plan *plan, const char *reason, uint64_t count);
/* For a firing made of two hits, given `gap_count` as of the first. Counts it if it is not. */
bool plan_pair_is_whole(struct plan *plan, uint64_t gap_count);
void plan_report_drops(struct plan *plan);

/* A thread's self-> variables follow it to a new id, or with 0 go with it. */
void plan_move_thread(const struct plan *plan, int32_t tid, int32_t new_tid);
/* Says that a target has exited, unless the run is quiet. */
void plan_announce_exit(const struct plan *plan, struct printer *printer, int32_t pid);

/* Uprobes are defined there, though they need no instance. */
static inline bool plan_changes_tracefs(const struct plan *plan)
{
	return plan->instances.count || plan->steps.phases[PHASE_DEFINE].count;
}

static inline const struct clause_needs *plan_needs(const struct plan *plan,
						    const struct clause *clause)
{
	return &plan->needs->clauses[clause->index];
}

static inline bool plan_is_own_thread(const struct plan *plan, int32_t tid)
{
	return tid && (tid == plan->tracer_pid || tid == plan->viewer_tid);
}

static inline void plan_run(struct plan *plan, const struct firing *firing)
{
	if (plan->skips_firings)
		plan_count_drops(plan, "not run after a second interrupt", 1);
	else if (plan->scribe)
		plan->scribe->fire(plan->scribe, firing);
	else
		vm_fire(plan->vm, firing);
}

/* Runs a kernel probe's clauses, unless the firing is from before BEGIN or another CPU's. */
static inline void plan_fire(struct plan *plan, const struct firing *firing)
{
	int64_t only_cpu = plan->program->options->cpu;

	if (plan->holder.take && plan->holder.take(plan->holder.context, firing))
		return;
	if (firing->timestamp >= plan->start_time && (only_cpu < 0 || only_cpu == firing->cpu))
		plan_run(plan, firing);
}
