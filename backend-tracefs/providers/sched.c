/*
 * sched.c - the sched provider.
 *
 * In DTrace a run queue holds the threads that wait for a CPU. Linux keeps the running thread in
 * it too, so enqueue and dequeue are made from wake-ups, switches and migrations.
 */
#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/process/switch_state.h"
#include "backend-tracefs/providers/parked_stacks.h"
#include "backend-tracefs/providers/stable.h"

/* The slots of the CPU, and of what a hook needs besides the arguments. */
enum {
	QUEUE_SLOT = 2,
	EXTRA = 5
};

struct thread_place {
	enum thread_state state;
	int32_t cpu; /* whose queue it is in, or -1 if it joined that before the run began */
};

/*
 * The task table has these states too, but keeping them there puts every switch in the tables'
 * buffer, where a loss costs the run all that it knows of processes.
 */
struct sched_state {
	struct table threads; /* of struct thread_place, by id */
	struct table holders; /* of int32_t, by CPU: the thread that was last switched to */
	struct gap_mark mark;
	struct parked_stacks stacks;
	const struct capture *previous_state, *next_tid;
	struct state_bits state_bits;
	bool is_replay, follows_queues, follows_moves;
	bool counts_unseen_wakeups, counts_unseen_moves, has_told_of_unseen_switch;
	bool woke_sleeper; /* of the wake-up that is being heard */
};

/* An event that names a thread, and perhaps a CPU. */
struct thread_event {
	struct sched_state *state;
	const struct capture *tid, *cpu;
};

static enum thread_state leaving_state(const struct stable_firing *event)
{
	const struct sched_state *state = event->state;

	return state_after_switch(&state->state_bits, event->firing->slots[EXTRA]);
}

static bool is_sleep(const struct stable_firing *event)
{
	return leaving_state(event) == THREAD_SLEEPING;
}

static bool is_preemption(const struct stable_firing *event)
{
	return event->hit->tid && leaving_state(event) == THREAD_QUEUED;
}

static bool as_next_thread(const struct stable_firing *event)
{
	event->firing->tid = event->firing->slots[EXTRA];
	return true;
}

static bool as_resumed_thread(const struct stable_firing *event)
{
	struct sched_state *state = event->state;

	as_next_thread(event);
	event->firing->stack = parked_stacks_switch(&state->stacks, event->hit, event->firing->tid);
	if (event->hit->tid != event->firing->tid &&
	    state_after_switch(&state->state_bits, event->firing->slots[EXTRA + 1]) == THREAD_DEAD)
		parked_stacks_forget(&state->stacks, event->hit->tid);
	return true;
}

static const char *parked_stack_obstacle(struct system *system)
{
	if (system_has(system, FEATURE_CONTROL))
		return "only a capture's stacks are kept from one switch to the next";
	return system_lacks(system, FEATURE_STACKS);
}

static bool about_current_thread(const struct stable_firing *event)
{
	event->firing->slots[0] = event->firing->slots[1] = event->hit->tid;
	event->firing->slots[2] = event->hit->cpu;
	return event->hit->tid;
}

static bool requeues_current_thread(const struct stable_firing *event)
{
	return is_preemption(event) && about_current_thread(event);
}

static bool takes_next_thread(const struct stable_firing *event)
{
	event->firing->slots[2] = event->hit->cpu;
	return event->firing->slots[0];
}

/* After a loss, as at the start, nothing is known of any thread. */
static struct sched_state *state_at(struct sched_state *state, const struct hit *hit)
{
	if (run_has_gap_since(hit->run, &state->mark, hit->timestamp)) {
		table_free(&state->threads);
		table_free(&state->holders);
	}
	return state;
}

static struct thread_place *place_of(const struct sched_state *state, int32_t tid)
{
	return table_find(&state->threads, &tid, sizeof(tid));
}

static bool is_waiting(const struct thread_place *place)
{
	return place && place->state == THREAD_QUEUED && place->cpu >= 0;
}

/* A thread can be woken before it has gone to sleep, and then joins no queue. */
static bool was_asleep(const struct stable_firing *event)
{
	return ((const struct sched_state *)event->state)->woke_sleeper;
}

static bool moves_waiting_thread(const struct stable_firing *event)
{
	struct sched_state *state = state_at(event->state, event->hit);

	return state->follows_moves && is_waiting(place_of(state, event->firing->slots[0]));
}

static const struct signature of_thread = SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1));
static const struct signature of_queue =
	SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1),
		  TRANSLATED_ARGUMENT(2, "processorid_t", "cpuinfo_t *"));

#define SWITCH TRACEPOINT("sched", "sched_switch")
#define MIGRATION TRACEPOINT("sched", "sched_migrate_task")
#define WAKING TRACEPOINT("sched", "sched_waking")
#define WAKEUP TRACEPOINT("sched", "sched_wakeup")
#define FIRST_WAKEUP TRACEPOINT("sched", "sched_wakeup_new")

/* The routes differ only in the event that wakes a thread. A recording may lack the rare events. */
#define ENQUEUE_ROWS(number, wakeup)                                                  \
	{ "enqueue", wakeup,	 { FIELD("pid"), FIELD("pid"), FIELD("target_cpu") }, \
	  &of_queue, was_asleep, .route = (number) },                                 \
		{ "enqueue",                                                          \
		  FIRST_WAKEUP,                                                       \
		  { FIELD("pid"), FIELD("pid"), FIELD("target_cpu") },                \
		  .adjust = was_asleep,                                               \
		  .is_optional = true,                                                \
		  .route = (number) },                                                \
		{ "enqueue",                                                          \
		  MIGRATION,                                                          \
		  { FIELD("pid"), FIELD("pid"), FIELD("dest_cpu") },                  \
		  .adjust = moves_waiting_thread,                                     \
		  .is_optional = true,                                                \
		  .route = (number) },                                                \
	{                                                                             \
		"enqueue", SWITCH, { [EXTRA] = FIELD("prev_state") },                 \
			.adjust = requeues_current_thread, .route = (number)          \
	}

static const struct stable_row rows[] = {
	{ "sleep", SWITCH, { [EXTRA] = FIELD("prev_state") }, .adjust = is_sleep },
	{ "preempt", SWITCH, { [EXTRA] = FIELD("prev_state") }, .adjust = is_preemption },
	{ "dequeue",
	  MIGRATION,
	  { FIELD("pid"), FIELD("pid"), FIELD("orig_cpu") },
	  &of_queue,
	  .adjust = moves_waiting_thread,
	  .is_optional = true },
	ENQUEUE_ROWS(0, WAKEUP),
	ENQUEUE_ROWS(1, WAKING),
	{ "dequeue",
	  SWITCH,
	  { FIELD("next_pid"), FIELD("next_pid") },
	  .adjust = takes_next_thread },
	{ "off-cpu", SWITCH, { FIELD("next_pid"), FIELD("next_pid") }, .signature = &of_thread },
	{ "on-cpu",
	  SWITCH,
	  { [EXTRA] = FIELD("next_pid") },
	  .adjust = as_next_thread,
	  .is_in_other_thread = true },
	{ "on-cpu", FUNCTION(finish_task_switch), .route = 1 },
	{ "on-cpu",
	  SWITCH,
	  { [EXTRA] = FIELD("next_pid"), FIELD("prev_state") },
	  .adjust = as_resumed_thread,
	  .route = 2,
	  .obstacle = parked_stack_obstacle },
	{ "wakeup", WAKING, { FIELD("pid"), FIELD("pid") }, .signature = &of_thread },
	{ "wakeup", WAKEUP, { FIELD("pid"), FIELD("pid") }, .route = 1 },
	{ "tick", FUNCTION(sched_tick), .signature = &of_thread, .adjust = about_current_thread },
	{ "remain-cpu", .refusal = "Linux has no event for a thread that keeps its CPU" },
	{ "surrender", .refusal = "Linux has no event for it; trace sched:::preempt" },
	{ "change-pri",
	  .refusal =
		  "Linux has no event for it; trace syscall::sched_setattr:entry or setpriority" },
};

static void put_thread(struct sched_state *state, const struct hit *hit, int32_t tid,
		       enum thread_state where, int32_t cpu)
{
	struct thread_place *place = table_insert(&state->threads, &tid, sizeof(tid), NULL);

	*place = (struct thread_place){ where, hit->timestamp < hit->run->start_time ? -1 : cpu };
	if (!tid || where == THREAD_DEAD ||
	    (where != THREAD_QUEUED && where != THREAD_ON_CPU && !state->counts_unseen_wakeups))
		table_remove(&state->threads, place);
}

/* Nothing marks this as a loss, and those threads' own switches may all be there. */
static void check_holder(struct sched_state *state, const struct hit *hit, int32_t next)
{
	bool is_first;
	int32_t *holder = table_insert(&state->holders, &hit->cpu, sizeof(hit->cpu), &is_first);

	if (!is_first && *holder != hit->tid && !state->has_told_of_unseen_switch &&
	    hit->timestamp >= hit->run->start_time) {
		state->has_told_of_unseen_switch = true;
		hit->run->printer->notice(
			hit->run->printer,
			"the recording lacks some context switches, as if it was "
			"filtered: it can time only the threads that it followed");
	}
	*holder = next;
}

static void check_arrival(const struct sched_state *state, const struct hit *hit, int32_t tid)
{
	const struct thread_place *place = place_of(state, tid);

	if (place && place->state != THREAD_QUEUED && place->state != THREAD_ON_CPU)
		run_count_drops(hit->run, "a thread ran, and the recording lacks its wake-up", 1);
	else if (state->counts_unseen_moves && is_waiting(place) && place->cpu != hit->cpu)
		run_count_drops(hit->run, "a thread changed queues: record sched_migrate_task", 1);
}

static void on_switch(void *context, const struct hit *hit)
{
	struct sched_state *state = state_at(context, hit);
	int32_t next = hit_value(hit, state->next_tid);

	if (state->is_replay)
		check_holder(state, hit, next);
	if (!state->follows_queues)
		return;
	check_arrival(state, hit, next);
	put_thread(state, hit, hit->tid,
		   state_after_switch(&state->state_bits, hit_value(hit, state->previous_state)),
		   hit->cpu);
	put_thread(state, hit, next, THREAD_ON_CPU, hit->cpu);
}

static void on_wakeup(void *context, const struct hit *hit)
{
	const struct thread_event *event = context;
	struct sched_state *state = state_at(event->state, hit);
	int32_t tid = hit_value(hit, event->tid);
	const struct thread_place *place = place_of(state, tid);

	state->woke_sleeper =
		tid != hit->tid &&
		(!place || (place->state != THREAD_QUEUED && place->state != THREAD_ON_CPU));
	if (state->woke_sleeper)
		put_thread(state, hit, tid, THREAD_QUEUED, hit_value(hit, event->cpu));
}

static void on_fork(void *context, const struct hit *hit)
{
	const struct thread_event *event = context;

	put_thread(state_at(event->state, hit), hit, hit_value(hit, event->tid), THREAD_SLEEPING,
		   -1);
}

static bool has_site(struct plan *plan, struct site site)
{
	return site_resolve(plan->system, site).name;
}

/* An event that a recording lacks is left out. */
static int listen_to(struct sched_state *state, struct plan *plan, struct site site,
		     void (*hear)(void *, const struct hit *), const char *tid, const char *cpu,
		     struct diag *diag)
{
	if (!has_site(plan, site))
		return 0;

	struct tap *tap = plan_tap(plan, site, NO_LOC, diag);
	struct thread_event *event = arena_new(&plan->arena, struct thread_event);

	if (!tap)
		return -1;
	*event = (struct thread_event){ state, tap_field(tap, tid),
					cpu ? tap_field(tap, cpu) : NULL };
	tap_listen(tap, (struct listener){ hear, event, .sees_tracer = true });
	return 0;
}

static int follow_switches(struct sched_state *state, struct plan *plan, struct diag *diag)
{
	if (state->next_tid)
		return 0;

	struct tap *tap = plan_tap(plan, SWITCH, NO_LOC, diag);

	if (!tap)
		return -1;
	state->previous_state = tap_field(tap, "prev_state");
	state->next_tid = tap_field(tap, "next_pid");
	tap_listen(tap, (struct listener){ on_switch, state, .sees_tracer = true });
	return 0;
}

static int follow_queues(struct sched_state *state, struct plan *plan, struct diag *diag)
{
	struct site wakeup = has_site(plan, WAKEUP) ? WAKEUP : WAKING;

	state->follows_queues = true;
	/* Without wake-ups, the move of a waiting thread looks like that of a sleeping one. */
	state->follows_moves = has_site(plan, MIGRATION) && has_site(plan, wakeup);
	if (follow_switches(state, plan, diag) < 0 ||
	    listen_to(state, plan, wakeup, on_wakeup, "pid", "target_cpu", diag) < 0)
		return -1;
	if (has_site(plan, FIRST_WAKEUP))
		return listen_to(state, plan, FIRST_WAKEUP, on_wakeup, "pid", "target_cpu", diag);
	if (listen_to(state, plan, TRACEPOINT("task", "task_newtask"), on_fork, "pid", NULL, diag) <
	    0)
		return -1;
	return listen_to(state, plan, TRACEPOINT("sched", "sched_process_fork"), on_fork,
			 "child_pid", NULL, diag);
}

static int prepare(UNUSED struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct sched_state *state = opaque;
	const char *name = probe->probe->name;

	state->threads.value_size = sizeof(struct thread_place);
	state->holders.value_size = sizeof(int32_t);
	state->state_bits = state_bits_of(system_event(plan->system, "sched", "sched_switch"));
	state->is_replay = system_lacks(plan->system, FEATURE_CONTROL);
	vec_each(enabling, &probe->enablings) {
		struct loc loc = plan_needs(plan, enabling->clause)->ustack;

		if (state->is_replay && is_needed(loc) && !strcmp(name, "on-cpu"))
			return diag_error(diag, loc, NULL,
					  "a capture has no user stack for the thread that is "
					  "switched to; take it at sched:::off-cpu");
	}
	if (!strstr(name, "queue"))
		return state->is_replay && strcmp(name, "wakeup") != 0
			       ? follow_switches(state, plan, diag)
			       : 0;
	if (!state->follows_queues && follow_queues(state, plan, diag) < 0)
		return -1;
	state->counts_unseen_wakeups |= state->is_replay && !strcmp(name, "enqueue");
	state->counts_unseen_moves |=
		!state->follows_moves && probe_takes_slots(plan, probe, 1 << QUEUE_SLOT);
	return 0;
}

/* Whether some clause on it takes the time for a CPU, and not for a thread. */
static bool times_cpu(const struct plan *plan, const struct enabled_probe *probe, const char *name)
{
	if (strcmp(probe->probe->provider, "sched") != 0 || strcmp(probe->probe->name, name) != 0)
		return false;
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(plan, enabling->clause);

		if (is_needed(needs->facts[FACT_TIMESTAMP]) && is_needed(needs->facts[FACT_CPU]) &&
		    !needs->uses_thread_variables)
			return true;
	}
	return false;
}

/* From off-cpu to on-cpu on one CPU no time would pass, if both came from sched_switch. */
static bool times_switch(const struct plan *plan, const struct enabled_probe *probe)
{
	if (!times_cpu(plan, probe, "on-cpu"))
		return false;
	vec_each(other, &plan->program->probes)
		if (times_cpu(plan, *other, "off-cpu"))
			return true;
	return false;
}

static bool is_about_argument(const char *probe)
{
	return strstr(probe, "queue") || !strcmp(probe, "wakeup");
}

static void free_state(void *opaque)
{
	struct sched_state *state = opaque;

	table_free(&state->threads);
	table_free(&state->holders);
	parked_stacks_free(&state->stacks);
}

struct kernel_provider *sched_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"sched",
		rows,
		COUNT_OF(rows),
		.sees_tracer = true,
		.state_size = sizeof(struct sched_state),
		.prepare = prepare,
		.prefers_own_thread = times_switch,
		.is_about_argument = is_about_argument,
		.free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
