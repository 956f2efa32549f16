/*
 * sched.c - the sched provider.
 *
 * In DTrace a run queue holds the threads that wait for a CPU. Linux keeps the running thread in
 * it too, so enqueue and dequeue are made from wake-ups, switches and migrations.
 */
#include "backend-tracefs/process/switch_state.h"
#include "backend-tracefs/providers/stable.h"

/* The slot of what a hook needs besides the arguments. */
enum {
	EXTRA = 5
};

/*
 * The task table has these states too, but keeping them there puts every switch in the tables'
 * buffer, where a loss costs the run all that it knows of processes.
 */
struct sched_state {
	struct table awake; /* by thread: THREAD_QUEUED or THREAD_ON_CPU */
	const struct capture *previous_state, *next_tid, *woken_tid, *new_tid;
	struct state_bits state_bits;
	uint64_t gap_count;
	bool woke_sleeper; /* of the wake-up that is being heard */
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

/* After a loss, as at the start, no thread is known to be awake. */
static struct sched_state *state_at(void *context, const struct hit *hit)
{
	struct sched_state *state = context;

	if (state->gap_count != hit->run->gap_count)
		table_free(&state->awake);
	state->gap_count = hit->run->gap_count;
	return state;
}

static const enum thread_state *awake_state(const struct sched_state *state, int32_t tid)
{
	return table_find(&state->awake, &tid, sizeof(tid));
}

/* A thread can be woken before it has gone to sleep, and then joins no queue. */
static bool was_asleep(const struct stable_firing *event)
{
	return ((const struct sched_state *)event->state)->woke_sleeper;
}

static bool moves_waiting_thread(const struct stable_firing *event)
{
	const enum thread_state *state =
		awake_state(state_at(event->state, event->hit), event->firing->slots[0]);

	return state && *state == THREAD_QUEUED;
}

static const struct signature of_thread = SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1));
static const struct signature of_queue =
	SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1),
		  TRANSLATED_ARGUMENT(2, "processorid_t", "cpuinfo_t *"));

#define SWITCH TRACEPOINT("sched", "sched_switch")
#define MIGRATION TRACEPOINT("sched", "sched_migrate_task")

static const struct stable_row rows[] = {
	{ "sleep", SWITCH, { [EXTRA] = FIELD("prev_state") }, .adjust = is_sleep },
	{ "preempt", SWITCH, { [EXTRA] = FIELD("prev_state") }, .adjust = is_preemption },
	{ "dequeue",
	  MIGRATION,
	  { FIELD("pid"), FIELD("pid"), FIELD("orig_cpu") },
	  &of_queue,
	  .adjust = moves_waiting_thread },
	{ "enqueue",
	  MIGRATION,
	  { FIELD("pid"), FIELD("pid"), FIELD("dest_cpu") },
	  &of_queue,
	  .adjust = moves_waiting_thread },
	{ "enqueue",
	  TRACEPOINT("sched", "sched_wakeup"),
	  { FIELD("pid"), FIELD("pid"), FIELD("target_cpu") },
	  .adjust = was_asleep },
	{ "enqueue",
	  TRACEPOINT("sched", "sched_wakeup_new"),
	  { FIELD("pid"), FIELD("pid"), FIELD("target_cpu") },
	  .adjust = was_asleep },
	{ "enqueue", SWITCH, { [EXTRA] = FIELD("prev_state") }, .adjust = requeues_current_thread },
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
	{ "wakeup",
	  TRACEPOINT("sched", "sched_waking"),
	  { FIELD("pid"), FIELD("pid") },
	  .signature = &of_thread },
	{ "wakeup",
	  TRACEPOINT("sched", "sched_wakeup"),
	  { FIELD("pid"), FIELD("pid") },
	  .route = 1 },
	{ "tick", FUNCTION(sched_tick), .signature = &of_thread, .adjust = about_current_thread },
	{ "remain-cpu", .refusal = "Linux has no event for a thread that keeps its CPU" },
	{ "surrender", .refusal = "Linux has no event for it; trace sched:::preempt" },
	{ "change-pri",
	  .refusal =
		  "Linux has no event for it; trace syscall::sched_setattr:entry or setpriority" },
};

static enum thread_state *mark_awake(struct sched_state *state, int32_t tid, bool *is_new)
{
	return table_insert(&state->awake, &tid, sizeof(tid), is_new);
}

static void on_switch(void *context, const struct hit *hit)
{
	struct sched_state *state = state_at(context, hit);
	enum thread_state *previous = mark_awake(state, hit->tid, NULL);

	*previous = state_after_switch(&state->state_bits, hit_value(hit, state->previous_state));
	if (*previous != THREAD_QUEUED)
		table_remove(&state->awake, previous);
	*mark_awake(state, hit_value(hit, state->next_tid), NULL) = THREAD_ON_CPU;
}

static void note_wakeup(struct sched_state *state, int32_t tid)
{
	enum thread_state *known = mark_awake(state, tid, &state->woke_sleeper);

	if (state->woke_sleeper)
		*known = THREAD_QUEUED;
}

static void on_wakeup(void *context, const struct hit *hit)
{
	note_wakeup(state_at(context, hit),
		    hit_value(hit, ((struct sched_state *)context)->woken_tid));
}

static void on_first_wakeup(void *context, const struct hit *hit)
{
	note_wakeup(state_at(context, hit),
		    hit_value(hit, ((struct sched_state *)context)->new_tid));
}

static struct tap *listen_to(struct plan *plan, const char *event, struct listener listener,
			     struct loc loc, struct diag *diag)
{
	struct tap *tap = plan_tap(plan, TRACEPOINT("sched", event), loc, diag);

	listener.sees_tracer = true;
	if (tap)
		tap_listen(tap, listener);
	return tap;
}

static int prepare(UNUSED struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct sched_state *state = opaque;
	struct loc loc = probe_loc(probe);

	state->state_bits = state_bits_of(system_event(plan->system, "sched", "sched_switch"));
	if (state->next_tid || !strstr(probe->probe->name, "queue"))
		return 0;

	struct tap *switches = listen_to(
		plan, "sched_switch", (struct listener){ on_switch, .context = state }, loc, diag);
	struct tap *wakeups = listen_to(
		plan, "sched_wakeup", (struct listener){ on_wakeup, .context = state }, loc, diag);
	struct tap *births =
		listen_to(plan, "sched_wakeup_new",
			  (struct listener){ on_first_wakeup, .context = state }, loc, diag);

	if (!switches || !wakeups || !births)
		return -1;
	state->awake = TABLE_OF(enum thread_state);
	state->previous_state = tap_field(switches, "prev_state");
	state->next_tid = tap_field(switches, "next_pid");
	state->woken_tid = tap_field(wakeups, "pid");
	state->new_tid = tap_field(births, "pid");
	return 0;
}

static void free_state(void *state)
{
	table_free(&((struct sched_state *)state)->awake);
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
		.free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
