/*
 * lockstat.c - the lockstat provider: waits for kernel locks.
 *
 * A probe fires when a wait ends, with its length, so the starts are followed here. A wait for a
 * mutex starts anew each time that it turns from spinning to sleeping or back.
 */
#include "backend-tracefs/providers/stable.h"

enum {
	LOCK,
	TIME,
	IS_READER,

	/* The flags of lock:contention_begin. */
	SPINS = 1 << 0,
	READS = 1 << 1,
	WRITES = 1 << 2,
	REAL_TIME = 1 << 3,
	MUTEX = 1 << 5,
};

/* A thread can wait for one lock in the middle of its wait for another. */
struct waiter {
	int32_t tid, cpu; /* the CPU tells idle threads and interrupts apart */
	uint64_t lock;
};

struct wait {
	uint64_t lock, since;
	uint32_t flags;
	uint64_t gap_count; /* the run's, when it began */
	bool has_phase[2];  /* by whether it spun */
	uint64_t time[2];
};

struct lockstat_state {
	struct table waits; /* by waiter */
	struct wait ended;  /* of the hit that is being heard; zeroed unless the lock was taken */
	const struct capture *begun_lock, *flags, *ended_lock, *result;
};

static void end_phase(struct wait *wait, uint64_t now)
{
	wait->has_phase[wait->flags & SPINS] = true;
	wait->time[wait->flags & SPINS] += now - wait->since;
}

static void begin_wait(struct lockstat_state *state, const struct hit *hit, struct waiter waiter,
		       struct wait begun)
{
	struct wait *wait = table_insert(&state->waits, &waiter, sizeof(waiter), NULL);

	if (!(wait->flags & begun.flags & MUTEX)) {
		*wait = begun;
		wait->gap_count = hit->run->gap_count;
		return;
	}
	end_phase(wait, begun.since);
	wait->since = begun.since;
	wait->flags = begun.flags;
}

static void end_wait(struct lockstat_state *state, const struct hit *hit, struct waiter waiter,
		     bool is_taken)
{
	struct wait *wait = table_find(&state->waits, &waiter, sizeof(waiter));

	state->ended = (struct wait){ 0 };
	if (!wait)
		return;
	end_phase(wait, hit->timestamp);
	if (run_pair_is_whole(hit->run, wait->gap_count) && is_taken)
		state->ended = *wait;
	table_remove(&state->waits, wait);
}

static struct waiter waiter_for(const struct hit *hit, const struct capture *lock)
{
	return (struct waiter){ hit->tid, hit->tid ? 0 : hit->cpu, hit_value(hit, lock) };
}

static void on_contention(void *context, const struct hit *hit)
{
	struct lockstat_state *state = context;
	struct waiter waiter = waiter_for(hit, state->begun_lock);

	begin_wait(state, hit, waiter,
		   (struct wait){ waiter.lock, hit->timestamp,
				  .flags = hit_value(hit, state->flags) });
}

static void on_contention_end(void *context, const struct hit *hit)
{
	struct lockstat_state *state = context;

	end_wait(state, hit, waiter_for(hit, state->ended_lock), !hit_value(hit, state->result));
}

/* A return does not name its lock, but only an interrupt can come between it and its call. */
static struct waiter spinner(const struct hit *hit)
{
	return (struct waiter){ hit->tid, hit->cpu, hit->flags & IN_INTERRUPT };
}

struct spin_site {
	struct lockstat_state *state;
	const struct capture *lock;
};

static void on_spin(void *context, const struct hit *hit)
{
	const struct spin_site *site = context;

	begin_wait(site->state, hit, spinner(hit),
		   (struct wait){ hit_value(hit, site->lock), hit->timestamp, .flags = SPINS });
}

static bool reports_phase(const struct stable_firing *event)
{
	const struct wait *wait = &((struct lockstat_state *)event->state)->ended;
	int64_t *slots = event->firing->slots;

	slots[LOCK] = wait->lock;
	slots[TIME] = wait->time[event->row->detail];
	slots[IS_READER] = !!(wait->flags & READS);
	return wait->has_phase[event->row->detail];
}

static uint32_t ended_flags(const struct stable_firing *event)
{
	return ((struct lockstat_state *)event->state)->ended.flags;
}

static bool takes_rwlock(const struct stable_firing *event)
{
	return ended_flags(event) & (READS | WRITES) && reports_phase(event);
}

static bool takes_mutex(const struct stable_firing *event)
{
	return (ended_flags(event) & MUTEX || ended_flags(event) == REAL_TIME) &&
	       reports_phase(event);
}

static bool takes_spinlock(const struct stable_firing *event)
{
	end_wait(event->state, event->hit, spinner(event->hit), true);
	return reports_phase(event);
}

#define WAIT_ARGUMENTS(type) PLAIN_ARGUMENT(LOCK, type), PLAIN_ARGUMENT(TIME, "uint64_t")

static const struct signature of_mutex = SIGNATURE(WAIT_ARGUMENTS("struct mutex *"));
static const struct signature of_spinlock = SIGNATURE(WAIT_ARGUMENTS("spinlock_t *"));
static const struct signature of_rwlock =
	SIGNATURE(WAIT_ARGUMENTS("rwlock_t *"), PLAIN_ARGUMENT(IS_READER, "int"));
static const struct signature of_semaphore =
	SIGNATURE(WAIT_ARGUMENTS("struct rw_semaphore *"), PLAIN_ARGUMENT(IS_READER, "int"));

#define CONTENTION_END TRACEPOINT("lock", "contention_end")

static const char uncontended[] = "Linux has events only for locks that are waited for; trace "
				  "lockstat:::*-block and lockstat:::*-spin";

static const struct stable_row rows[] = {
	{ "adaptive-spin", CONTENTION_END, .signature = &of_mutex, takes_mutex, .detail = SPINS },
	{ "adaptive-block", CONTENTION_END, .signature = &of_mutex, .adjust = takes_mutex },
	{ "rw-spin", CONTENTION_END, .signature = &of_rwlock, takes_rwlock, .detail = SPINS },
	{ "rw-block", CONTENTION_END, .signature = &of_semaphore, .adjust = takes_rwlock },
	/* The tracepoints miss a spinlock's first waiter, and in some virtual machines all. */
	{ "spin-spin", RETURN_FROM(queued_spin_lock_slowpath), .signature = &of_spinlock,
	  takes_spinlock, .detail = SPINS },
	{ "spin-spin", RETURN_FROM(__pv_queued_spin_lock_slowpath), .adjust = takes_spinlock,
	  .detail = SPINS, .is_optional = true },
	{ "adaptive-acquire", .refusal = uncontended },
	{ "adaptive-acquire-error", .refusal = uncontended },
	{ "adaptive-release", .refusal = uncontended },
	{ "rw-acquire", .refusal = uncontended },
	{ "rw-downgrade", .refusal = uncontended },
	{ "rw-release", .refusal = uncontended },
	{ "rw-upgrade", .refusal = uncontended },
	{ "spin-acquire", .refusal = uncontended },
	{ "spin-release", .refusal = uncontended },
	{ "thread-spin", .refusal = "Linux has no thread locks; trace lockstat:::spin-spin" },
};

static int follow_spins(struct lockstat_state *state, struct plan *plan, struct diag *diag)
{
	for (const struct stable_row *row = rows; row < rows + COUNT_OF(rows); row++) {
		if (row->adjust != takes_spinlock || !site_resolve(plan->system, row->site).name)
			continue;

		struct tap *tap = plan_named_tap(plan, ENTRY_OF(row->site.function), diag);

		if (!tap)
			return -1;

		struct spin_site site = { state, tap_fetch(tap, ARG(1)) };

		tap_listen(tap,
			   (struct listener){ on_spin, .context = arena_copy(&plan->arena, &site,
									     sizeof(site)) });
	}
	return 0;
}

static int follow_contention(struct lockstat_state *state, struct plan *plan, struct loc loc,
			     struct diag *diag)
{
	struct tap *begin = plan_tap(plan, TRACEPOINT("lock", "contention_begin"), loc, diag);
	struct tap *end = begin ? plan_tap(plan, CONTENTION_END, loc, diag) : NULL;

	if (!end)
		return -1;
	state->begun_lock = tap_field(begin, "lock_addr");
	state->flags = tap_field(begin, "flags");
	state->ended_lock = tap_field(end, "lock_addr");
	state->result = tap_field(end, "ret");
	tap_listen(begin, (struct listener){ on_contention, .context = state });
	tap_listen(end, (struct listener){ on_contention_end, .context = state });
	return 0;
}

static int prepare(UNUSED struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct lockstat_state *state = opaque;

	state->waits = TABLE_OF(struct wait);
	if (!strcmp(probe->probe->name, "spin-spin"))
		return follow_spins(state, plan, diag);
	return state->result ? 0 : follow_contention(state, plan, probe_loc(probe), diag);
}

static void free_state(void *state)
{
	table_free(&((struct lockstat_state *)state)->waits);
}

struct kernel_provider *lockstat_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"lockstat",	    rows,
		COUNT_OF(rows),	    .state_size = sizeof(struct lockstat_state),
		.prepare = prepare, .free_state = free_state,
	};

	return stable_provider_create(context, &table);
}
