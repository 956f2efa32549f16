#include "backend-tracefs/process/scheduling.h"

#include <sys/param.h>
#include <time.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/process/switch_state.h"

enum switch_field {
	PREVIOUS_STATE,
	PREVIOUS_PRIORITY,
	NEXT_TID,
	NEXT_PRIORITY,
	SWITCH_FIELDS
};

enum {
	IDLE_PRIORITY = 120
};

struct last_switch {
	uint64_t time; /* 0 if there has been none */
	int32_t next_tid;
};

struct scheduling {
	struct model model;
	struct tasks *tasks;
	struct plan *plan;
	const struct capture *fields[SWITCH_FIELDS];
	struct state_bits state_bits;
	const struct capture *woken_tid, *woken_priority, *freed_tid;
	/* By thread. Not in the task table, which starts afresh after a loss. */
	struct table cpu_times;
	VEC(struct last_switch) switches; /* by CPU */
	/* Of struct gap_mark, by thread: when a recording last gave its state and priority. */
	struct table sightings;
};

static const enum fact facts[] = { FACT_VTIMESTAMP, FACT_TASK_PRIORITY, FACT_TASK_STATE,
				   FACT_COUNT };

static uint64_t *cpu_time(struct scheduling *scheduling, int32_t tid, int cpu)
{
	int32_t key = tid ? tid : -1 - cpu;

	return table_insert(&scheduling->cpu_times, &key, sizeof(key), NULL);
}

/* 0 if lost switches hide when the thread came on the CPU. */
static uint64_t time_since_switch(struct scheduling *scheduling, int32_t tid, int cpu, uint64_t now)
{
	while (scheduling->switches.count <= (size_t)cpu)
		vec_push(&scheduling->switches, (struct last_switch){ 0 });

	const struct last_switch *last = &scheduling->switches.items[cpu];
	uint64_t since = MAX(last->time, scheduling->model.run->start_time);

	return now > since && (!last->time || last->next_tid == tid) ? now - since : 0;
}

/* Live, the tables have a buffer of their own, and start afresh after a loss in it. */
static bool shares_gaps(const struct scheduling *scheduling)
{
	return system_lacks(scheduling->tasks->system, FEATURE_CONTROL);
}

static bool is_stale(struct scheduling *scheduling, int32_t tid, uint64_t now)
{
	const struct gap_mark *seen = table_find(&scheduling->sightings, &tid, sizeof(tid));
	struct gap_mark mark = seen ? *seen : (struct gap_mark){ 0 };

	return shares_gaps(scheduling) && run_has_gap_since(scheduling->model.run, &mark, now);
}

static void note_thread(struct scheduling *scheduling, const struct hit *hit, int32_t tid,
			enum thread_state state, int priority)
{
	struct task *task = task_find(&scheduling->tasks->table, tid);

	if (!task)
		return;
	if (shares_gaps(scheduling))
		run_has_gap_since(hit->run,
				  table_insert(&scheduling->sightings, &tid, sizeof(tid), NULL),
				  hit->timestamp);
	task->state = state;
	task->priority = priority;
	task->has_priority = true;
}

static void on_switch(void *context, const struct hit *hit)
{
	struct scheduling *scheduling = context;
	const struct capture **fields = scheduling->fields;
	enum thread_state state =
		state_after_switch(&scheduling->state_bits, hit_value(hit, fields[PREVIOUS_STATE]));

	*cpu_time(scheduling, hit->tid, hit->cpu) +=
		time_since_switch(scheduling, hit->tid, hit->cpu, hit->timestamp);
	scheduling->switches.items[hit->cpu] =
		(struct last_switch){ hit->timestamp, hit_value(hit, fields[NEXT_TID]) };
	note_thread(scheduling, hit, hit->tid, state, hit_value(hit, fields[PREVIOUS_PRIORITY]));
	note_thread(scheduling, hit, hit_value(hit, fields[NEXT_TID]), THREAD_ON_CPU,
		    hit_value(hit, fields[NEXT_PRIORITY]));
}

static void on_wakeup(void *context, const struct hit *hit)
{
	struct scheduling *scheduling = context;
	int32_t tid = hit_value(hit, scheduling->woken_tid);
	const struct task *task = task_find(&scheduling->tasks->table, tid);

	if (task && (task->state != THREAD_ON_CPU || is_stale(scheduling, tid, hit->timestamp)))
		note_thread(scheduling, hit, tid, THREAD_QUEUED,
			    hit_value(hit, scheduling->woken_priority));
}

static void on_free(void *context, const struct hit *hit)
{
	struct scheduling *scheduling = context;
	int32_t tid = hit_value(hit, scheduling->freed_tid);
	uint64_t *time = table_find(&scheduling->cpu_times, &tid, sizeof(tid));

	if (time && !task_find(&scheduling->tasks->table, tid))
		table_remove(&scheduling->cpu_times, time);
}

static struct tap *listen_to(struct scheduling *scheduling, const char *event,
			     void (*hear)(void *, const struct hit *), struct diag *diag)
{
	struct tap *tap = plan_tap(scheduling->plan, TRACEPOINT("sched", event), NO_LOC, diag);

	if (tap)
		tap_listen(tap, (struct listener){ hear, scheduling, .keeps_table = true });
	return tap;
}

static int follow_switches(struct scheduling *scheduling, struct diag *diag)
{
	static const char *const names[] = { "prev_state", "prev_prio", "next_pid", "next_prio" };
	struct tap *tap = listen_to(scheduling, "sched_switch", on_switch, diag);

	scheduling->state_bits = state_bits_of(tap ? tap->event : NULL);
	for (int i = 0; tap && i < SWITCH_FIELDS; i++)
		scheduling->fields[i] = tap_field(tap, names[i]);
	if (tap && system_event(scheduling->plan->system, "sched", "sched_process_free") &&
	    (tap = listen_to(scheduling, "sched_process_free", on_free, diag)))
		scheduling->freed_tid = tap_field(tap, "pid");
	return tap ? 0 : -1;
}

static int follow_wakeups(struct scheduling *scheduling, struct diag *diag)
{
	struct system *system = scheduling->plan->system;
	bool has_only_waking = !system_event(system, "sched", "sched_wakeup") &&
			       system_event(system, "sched", "sched_waking");
	struct tap *tap = listen_to(scheduling, has_only_waking ? "sched_waking" : "sched_wakeup",
				    on_wakeup, diag);

	if (!tap)
		return -1;
	scheduling->woken_tid = tap_field(tap, "pid");
	scheduling->woken_priority = tap_field(tap, "prio");
	return 0;
}

static int require(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	struct scheduling *scheduling = CONTAINER_OF(model, struct scheduling, model);
	struct model *tasks = &scheduling->tasks->model;

	scheduling->plan = plan;
	if (tasks->require(tasks, plan, FACT_PID, is_live_only, diag) < 0)
		return -1;
	if (is_live_only)
		return 0;
	if (!scheduling->fields[0] && follow_switches(scheduling, diag) < 0)
		return -1;
	return fact == FACT_TASK_STATE ? follow_wakeups(scheduling, diag) : 0;
}

static uint64_t own_cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * UINT64_C(1000000000) + used.tv_nsec;
}

static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	struct scheduling *scheduling = CONTAINER_OF(model, struct scheduling, model);

	if (fact == FACT_VTIMESTAMP) {
		/* Never 0, which a script takes for a variable that is not set. */
		if (firing->reads_live)
			value->integer = scheduling->tasks->system->tracer_pid ? own_cpu_time() : 1;
		else
			value->integer = 1 + *cpu_time(scheduling, firing->tid, firing->cpu) +
					 time_since_switch(scheduling, firing->tid, firing->cpu,
							   firing->timestamp);
		return NULL;
	}

	const struct task *task = is_stale(scheduling, index, firing->timestamp)
					  ? NULL
					  : task_find(&scheduling->tasks->table, index);

	if (fact == FACT_TASK_PRIORITY) {
		value->integer = index && task ? task->priority : IDLE_PRIORITY;
		return !index || (task && task->has_priority)
			       ? NULL
			       : "the thread's priority is not known";
	}
	value->integer = task ? task->state : THREAD_UNSEEN;
	/* The thread that fires a probe is running, unless the probe is its leaving the CPU. */
	if (index == firing->tid &&
	    (firing->reads_live ||
	     time_since_switch(scheduling, firing->tid, firing->cpu, firing->timestamp)))
		value->integer = THREAD_ON_CPU;
	return value->integer ? NULL : "the thread's state is not known yet";
}

static void free_scheduling(struct model *model)
{
	struct scheduling *scheduling = CONTAINER_OF(model, struct scheduling, model);

	table_free(&scheduling->cpu_times);
	table_free(&scheduling->sightings);
	vec_free(&scheduling->switches);
	free(scheduling);
}

struct model *scheduling_create(struct tasks *tasks)
{
	struct scheduling *scheduling = xcalloc(1, sizeof(*scheduling));

	scheduling->model = (struct model){ facts, require, NULL, answer, .free = free_scheduling };
	scheduling->tasks = tasks;
	scheduling->cpu_times = TABLE_OF(uint64_t);
	scheduling->sightings = TABLE_OF(struct gap_mark);
	return &scheduling->model;
}
