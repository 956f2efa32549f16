/*
 * plan.h - what a run will listen to, and the tracefs writes that arrange it.
 *
 * A plan is made from a program and a kernel's description, and making it changes nothing. A run
 * (run.h) only reads it, once define.h has filled in where the new events have their fields. Each
 * listener's context is its own, and holds what it remembers from one hit to the next.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/tracefs/memory_room.h"
#include "backend-tracefs/tracefs/steps.h"
#include "dcore/analysis/needs.h"
#include "dcore/base/table.h"

struct binding;
struct bystanders;
struct family;
struct miss_count;
struct prefilter;
struct run;
struct sink;

/* The buffers that firings come through, as bits. Recordings have these numbers. */
enum {
	FTRACE_BUFFERS = 1,
	PERF_BUFFERS = 2,
	ALL_BUFFERS = FTRACE_BUFFERS | PERF_BUFFERS
};

/* One tracefs instance of the run. */
struct instance {
	const char *path;  /* from the root of tracefs */
	bool keeps_tables; /* starts before the others, and a loss in it makes the tables unknown */
	bool has_records;
	bool has_hists;
	bool has_stacks;		 /* one follows each record */
	int64_t buffer_size, spool_size; /* for each CPU: see buffers.h and live_source.h */
};

/* Told how far the stream has come, after each round; and UINT64_MAX before END. */
struct timer {
	void (*advance)(void *context, struct run *run, uint64_t now);
	void *context;
};

/* Says whose firings are run: see engine/cgroup_filter.h. */
struct thread_filter {
	bool (*admits)(void *context, struct run *run, uint64_t time, int32_t tid);
	void *context;
};

/* Which of a probe's slots would serve another script too. */
struct slot_account {
	bool is_planned;
	uint64_t withheld; /* left empty because no clause reads them */
	uint64_t fetched;  /* numbers from the kernel, and not addresses of data that comes along */
};

/* A route that the planner has looked at: see route.h. */
struct route_note {
	const char *need, *route;
	const char *obstacle; /* NULL if it was taken */
};

/* The threads in which a clause's predicate can hold, from the most to the fewest. */
enum thread_scope {
	ANY_THREAD,
	FLAGGED_THREADS, /* those that have set a self-> variable */
	TARGET_THREADS
};

struct plan {
	/* What it is made from. */
	struct system *system;
	const struct program *program;
	struct needs *needs;
	const struct plan *extends; /* the plan of a run that has begun, which this one adds to */
	const char *group;	 /* of the run's dynamic events, and the start of its other names */
	const char *tracer_name; /* if set, the tracer is every thread with this name */
	int32_t tracer_pid;	 /* 0 if a recording does not say */
	int32_t viewer_tid, watermark_tid; /* the tracer's other threads, or 0 */
	int32_t target;			   /* the process with whose exit the run ends, or 0 */
	struct memory_room room;
	int online_cpu_count;
	const struct thread_filter *thread_filter; /* or NULL */
	bool follows_children;
	bool is_recorded;
	uint64_t recorded_facts;       /* a bit for each that every firing must have, read or not */
	struct address_spaces *spaces; /* see user_stack.h */
	struct program_variables *variables; /* see program_variables.h */
	struct path_reader *paths;	     /* see path_reader.h */
	/* Optional. Finds what holds of every hit at which the VM has work to do. */
	struct prefilter (*find_prefilter)(struct plan *plan, const struct enabled_probe *probe,
					   const struct binding *binding);
	/* Optional. */
	enum thread_scope (*find_scope)(struct plan *plan, const struct clause *clause);

	/* What the kernel is asked for. */
	struct steps steps;
	VEC(struct instance *) instances;
	bool omits_user_data; /* which the kernel would copy into the records of system calls */
	watch_list watches;
	int64_t perf_buffer_sizes[WATCH_PURPOSES]; /* for each CPU */
	int64_t table_bytes;			   /* that hist tables take */
	struct bystanders *bystanders;		   /* or NULL: see bystanders.h */
	VEC(struct miss_count *) miss_counts;	   /* one for each kprobe's site: see misses.h */
	struct table *stand_ins;		   /* their names, by site */

	/* Who gets its records. */
	VEC(struct tap *) taps;
	VEC(struct tap *) sampled_taps; /* whose hits come through perf */
	struct tap *shared_companion;	/* see companion.h */
	VEC(struct family *) families;
	VEC(struct timer) timers;
	VEC(struct sink *) sinks; /* that providers put before the recorder and the VM */

	VEC(struct route_note) route_notes;
	struct slot_account *slot_accounts; /* by the index of an enabled probe */
	uint8_t *probe_buffers;		    /* the same; 0 for a probe that is never lost */
	struct table taps_by_site;
	VEC(struct table *) tables;
	unsigned name_count;
	struct arena arena;
};

struct plan *plan_create(struct system *system, const struct program *program);
/* For probes that are found during a run.  */
struct plan *plan_extend(const struct plan *earlier);
void plan_free(struct plan *plan);
/* How many sampled taps the plans that it extends have. */
size_t plan_earlier_sampled_taps(const struct plan *plan);

#define MAIN_INSTANCE "events"
#define TARGET_INSTANCE "target"
#define RENAMED_INSTANCE "renamed"
#define TABLE_INSTANCE "tables"
#define STACK_INSTANCE "stacks"
#define STOPPED_INSTANCE "stopped"

/* The instance for a purpose, which is made on first request. */
struct instance *plan_instance(struct plan *plan, const char *purpose);
/* An empty table for a listener, which is freed with the plan. */
struct table *plan_table(struct plan *plan, size_t value_size);
/* A name for an event or a variable that no other run has. */
const char *plan_new_name(struct plan *plan);
/* Adds a write to a file of an instance. */
void plan_write(struct plan *plan, enum phase phase, const struct instance *instance,
		const char *file, const char *text);
/* Adds a trigger. One that defines or uses a variable must be removed by name. */
void plan_trigger(struct plan *plan, const struct instance *instance, const char *system,
		  const char *event, const char *text, bool has_variables);
/* Adds a perf event, for the caller to fill in. */
struct watch *plan_watch(struct plan *plan, enum watch_purpose purpose, const char *title);
/* Adds the writes that make, start and stop the instances. */
void plan_finish_instances(struct plan *plan);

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

/* The place of a call of snapshot(), if there is one. */
static inline struct loc plan_find_snapshot(const struct plan *plan)
{
	vec_each(probe, &plan->program->probes)
		vec_each(enabling, &(*probe)->enablings)
			if (is_needed(plan_needs(plan, enabling->clause)->snapshot))
				return plan_needs(plan, enabling->clause)->snapshot;
	return NO_LOC;
}

static inline bool plan_is_own_thread(const struct plan *plan, int32_t tid)
{
	return tid &&
	       (tid == plan->tracer_pid || tid == plan->viewer_tid || tid == plan->watermark_tid);
}
