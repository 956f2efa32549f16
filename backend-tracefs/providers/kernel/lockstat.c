/* lockstat.c - the lockstat provider: kernel locks that are taken, waited for and released. */
#include "backend-tracefs/providers/kernel/lock_attempts.h"
#include "backend-tracefs/providers/kernel/lock_waits.h"
#include "backend-tracefs/providers/stable.h"

enum {
	LOCK,
	TIME,
	IS_READER,
	SIDE = TIME, /* of a probe that has no time */
	ERROR = TIME,
	OUTCOME = IS_READER + 1
};

struct locks {
	struct lock_waits waits;
	struct lock_attempts attempts;
};

static struct locks *locks_of(const struct stable_firing *event)
{
	return event->state;
}

/* A row's `detail` is the phase: SPINS, or 0 for sleeping. */
static bool reports_phase(const struct stable_firing *event)
{
	const struct lock_wait *wait = &locks_of(event)->waits.ended;
	int64_t *slots = event->firing->slots;

	slots[LOCK] = wait->lock;
	slots[TIME] = wait->time[event->row->detail];
	slots[IS_READER] = !!(wait->flags & READS);
	return wait->has_phase[event->row->detail];
}

static uint32_t ended_flags(const struct stable_firing *event)
{
	return locks_of(event)->waits.ended.flags;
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

/* What a function that takes a lock returns, in the `detail` of a row. */
enum {
	NOTHING_OF_NOTE,
	TRUE_IF_TAKEN,
	ZERO_IF_TAKEN,
	AN_ERROR /* the probe is for the calls that fail */
};

static bool ends_attempt(const struct stable_firing *event)
{
	int64_t *slots = event->firing->slots;

	slots[LOCK] = locks_of(event)->attempts.ended_lock;
	switch (event->row->detail) {
	case TRUE_IF_TAKEN:
		return slots[LOCK] && slots[OUTCOME];
	case ZERO_IF_TAKEN:
		return slots[LOCK] && !slots[OUTCOME];
	case AN_ERROR:
		return slots[LOCK] && slots[ERROR];
	default:
		return slots[LOCK];
	}
}

#define WAIT_ARGUMENTS(type) PLAIN_ARGUMENT(LOCK, type), PLAIN_ARGUMENT(TIME, "uint64_t")

static const struct signature of_mutex = SIGNATURE(WAIT_ARGUMENTS("struct mutex *"));
static const struct signature of_spinlock = SIGNATURE(WAIT_ARGUMENTS("spinlock_t *"));
static const struct signature of_rwlock =
	SIGNATURE(WAIT_ARGUMENTS("rwlock_t *"), PLAIN_ARGUMENT(IS_READER, "int"));
static const struct signature of_semaphore =
	SIGNATURE(WAIT_ARGUMENTS("struct rw_semaphore *"), PLAIN_ARGUMENT(IS_READER, "int"));

static const struct signature at_mutex = SIGNATURE(PLAIN_ARGUMENT(LOCK, "struct mutex *"));
static const struct signature at_mutex_error =
	SIGNATURE(PLAIN_ARGUMENT(LOCK, "struct mutex *"), PLAIN_ARGUMENT(ERROR, "int"));
static const struct signature at_spinlock = SIGNATURE(PLAIN_ARGUMENT(LOCK, "spinlock_t *"));
static const struct signature at_rwlock =
	SIGNATURE(PLAIN_ARGUMENT(LOCK, "rwlock_t *"), PLAIN_ARGUMENT(SIDE, "int"));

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

#define ATTEMPT(name, function, of, ...)                                                 \
	{                                                                                \
		name, RETURN_FROM(function), .signature = &(of), .adjust = ends_attempt, \
					     __VA_ARGS__                                 \
	}
#define TAKEN_IF(result) .sources[OUTCOME] = AS(RESULT, S32), .detail = (result)
#define FAILED .sources[ERROR] = AS(RESULT, S32), .detail = AN_ERROR
#define RELEASE(name, function, of, ...)                                                           \
	{                                                                                          \
		name, FUNCTION(function), .sources[LOCK] = ARG(1), .signature = &(of), __VA_ARGS__ \
	}

/* Each kind of lock that spins has the same functions. */
#define ATTEMPTS(name, kind, of, ...)                                       \
	ATTEMPT(name, _raw_##kind##_lock, of, __VA_ARGS__),                 \
		ATTEMPT(name, _raw_##kind##_lock_bh, of, __VA_ARGS__),      \
		ATTEMPT(name, _raw_##kind##_lock_irq, of, __VA_ARGS__),     \
		ATTEMPT(name, _raw_##kind##_lock_irqsave, of, __VA_ARGS__), \
		ATTEMPT(name, _raw_##kind##_trylock, of, TAKEN_IF(TRUE_IF_TAKEN), __VA_ARGS__)
#define RELEASES(name, kind, of, ...)                                     \
	RELEASE(name, _raw_##kind##_unlock, of, __VA_ARGS__),             \
		RELEASE(name, _raw_##kind##_unlock_bh, of, __VA_ARGS__),  \
		RELEASE(name, _raw_##kind##_unlock_irq, of, __VA_ARGS__), \
		RELEASE(name, _raw_##kind##_unlock_irqrestore, of, __VA_ARGS__)
#define AS_READER .sources[SIDE] = CONSTANT(true)
#define AS_WRITER .sources[SIDE] = CONSTANT(false)

static const char unchanging[] = "a Linux rwlock_t cannot change sides while it is held";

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
	ATTEMPT("adaptive-acquire", mutex_lock, at_mutex),
	ATTEMPT("adaptive-acquire", mutex_lock_io, at_mutex, .is_optional = true),
	ATTEMPT("adaptive-acquire", mutex_lock_interruptible, at_mutex, TAKEN_IF(ZERO_IF_TAKEN)),
	ATTEMPT("adaptive-acquire", mutex_lock_killable, at_mutex, TAKEN_IF(ZERO_IF_TAKEN)),
	ATTEMPT("adaptive-acquire", mutex_trylock, at_mutex, TAKEN_IF(TRUE_IF_TAKEN)),
	ATTEMPT("adaptive-acquire-error", mutex_lock_interruptible, at_mutex_error, FAILED),
	ATTEMPT("adaptive-acquire-error", mutex_lock_killable, at_mutex_error, FAILED),
	RELEASE("adaptive-release", mutex_unlock, at_mutex),
	ATTEMPTS("spin-acquire", spin, at_spinlock),
	ATTEMPT("spin-acquire", _raw_spin_trylock_bh, at_spinlock, TAKEN_IF(TRUE_IF_TAKEN)),
	RELEASES("spin-release", spin, at_spinlock),
	ATTEMPTS("rw-acquire", read, at_rwlock, AS_READER),
	ATTEMPTS("rw-acquire", write, at_rwlock, AS_WRITER),
	ATTEMPT("rw-acquire", _raw_write_lock_nested, at_rwlock, AS_WRITER, .is_optional = true),
	RELEASES("rw-release", read, at_rwlock, AS_READER),
	RELEASES("rw-release", write, at_rwlock, AS_WRITER),
	{ "rw-downgrade", .refusal = unchanging },
	{ "rw-upgrade", .refusal = unchanging },
	{ "thread-spin", .refusal = "Linux has no thread locks; trace lockstat:::spin-spin" },
};

static int prepare_row(void *state, struct plan *plan, const struct stable_row *row,
		       struct diag *diag)
{
	struct locks *locks = state;

	if (row->adjust == ends_attempt)
		return lock_attempts_follow(&locks->attempts, plan, row->site.function, diag);
	return row->adjust ? lock_waits_follow(&locks->waits, plan, row->site, diag) : 0;
}

struct kernel_provider *lockstat_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"lockstat",
		rows,
		COUNT_OF(rows),
		.event_system = "lock",
		.state_size = sizeof(struct locks),
		.prepare_row = prepare_row,
	};

	return stable_provider_create(context, &table);
}
