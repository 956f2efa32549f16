/* lockstat.c - the lockstat provider: a probe fires when a wait for a kernel lock ends. */
#include "backend-tracefs/providers/kernel/lock_waits.h"
#include "backend-tracefs/providers/stable.h"

enum {
	LOCK,
	TIME,
	IS_READER
};

/* A row's `detail` is the phase: SPINS, or 0 for sleeping. */
static bool reports_phase(const struct stable_firing *event)
{
	const struct lock_wait *wait = &((struct lock_waits *)event->state)->ended;
	int64_t *slots = event->firing->slots;

	slots[LOCK] = wait->lock;
	slots[TIME] = wait->time[event->row->detail];
	slots[IS_READER] = !!(wait->flags & READS);
	return wait->has_phase[event->row->detail];
}

static uint32_t ended_flags(const struct stable_firing *event)
{
	return ((struct lock_waits *)event->state)->ended.flags;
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

#define WAIT_ARGUMENTS(type) PLAIN_ARGUMENT(LOCK, type), PLAIN_ARGUMENT(TIME, "uint64_t")

static const struct signature of_mutex = SIGNATURE(WAIT_ARGUMENTS("struct mutex *"));
static const struct signature of_spinlock = SIGNATURE(WAIT_ARGUMENTS("spinlock_t *"));
static const struct signature of_rwlock =
	SIGNATURE(WAIT_ARGUMENTS("rwlock_t *"), PLAIN_ARGUMENT(IS_READER, "int"));
static const struct signature of_semaphore =
	SIGNATURE(WAIT_ARGUMENTS("struct rw_semaphore *"), PLAIN_ARGUMENT(IS_READER, "int"));

/* The second route, for a kernel without the contention events. */
#define SLOW_PATH(name, function, ...)                                                        \
	{                                                                                     \
		name, RETURN_FROM(function), .adjust = reports_phase, .route = 1, __VA_ARGS__ \
	}
#define MUTEX_SLOW_PATHS(name, phase)                                                    \
	SLOW_PATH(name, __mutex_lock_slowpath, .detail = (phase)),                       \
		SLOW_PATH(name, __mutex_lock_killable_slowpath, .detail = (phase)),      \
		SLOW_PATH(name, __mutex_lock_interruptible_slowpath, .detail = (phase)), \
		SLOW_PATH(name, __ww_mutex_lock_slowpath, .detail = (phase)),            \
		SLOW_PATH(name, __ww_mutex_lock_interruptible_slowpath, .detail = (phase))

static const char uncontended[] = "Linux has events only for locks that are waited for; trace "
				  "lockstat:::*-block and lockstat:::*-spin";

static const struct stable_row rows[] = {
	{ "adaptive-spin", CONTENTION_END, .signature = &of_mutex, takes_mutex, .detail = SPINS },
	{ "adaptive-block", CONTENTION_END, .signature = &of_mutex, .adjust = takes_mutex },
	{ "rw-spin", CONTENTION_END, .signature = &of_rwlock, takes_rwlock, .detail = SPINS },
	{ "rw-block", CONTENTION_END, .signature = &of_semaphore, .adjust = takes_rwlock },
	MUTEX_SLOW_PATHS("adaptive-spin", SPINS),
	MUTEX_SLOW_PATHS("adaptive-block", 0),
	SLOW_PATH("adaptive-block", rt_mutex_slowlock, .is_optional = true),
	SLOW_PATH("rw-spin", queued_read_lock_slowpath, .detail = SPINS),
	SLOW_PATH("rw-spin", queued_write_lock_slowpath, .detail = SPINS),
	SLOW_PATH("rw-block", rwsem_down_read_slowpath),
	SLOW_PATH("rw-block", rwsem_down_write_slowpath),
	SLOW_PATH("rw-block", percpu_rwsem_wait, .is_optional = true),
	/* The tracepoints miss a spinlock's first waiter, and in some virtual machines all. */
	{ "spin-spin", RETURN_FROM(queued_spin_lock_slowpath), .signature = &of_spinlock,
	  reports_phase, .detail = SPINS },
	{ "spin-spin", RETURN_FROM(__pv_queued_spin_lock_slowpath), .adjust = reports_phase,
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

static int prepare_row(void *waits, struct plan *plan, const struct stable_row *row,
		       struct diag *diag)
{
	return lock_waits_follow(waits, plan, row->site, diag);
}

struct kernel_provider *lockstat_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"lockstat",
		rows,
		COUNT_OF(rows),
		.event_system = "lock",
		.state_size = sizeof(struct lock_waits),
		.prepare_row = prepare_row,
	};

	return stable_provider_create(context, &table);
}
