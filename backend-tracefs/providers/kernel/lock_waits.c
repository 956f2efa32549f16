#include "backend-tracefs/providers/kernel/lock_waits.h"

#include "dcore/base/linux.h"
#include <limits.h>

/* A thread can wait for one lock in the middle of its wait for another. */
struct waiter {
	int32_t tid, cpu; /* the CPU tells idle threads and interrupts apart */
	uint64_t lock;	  /* or the kind of lock, where the end of a wait does not name it */
};

/* A function whose first argument is a lock, and that returns once it has it. */
static const struct slow_path {
	uint32_t flags;
	const struct fetch *result; /* if it can give up, and then returns a negated errno */
	const struct fetch *is_reader;
} slow_paths[FUNCTION_COUNT] = {
	[FN_queued_spin_lock_slowpath] = { .flags = SPINS },
	[FN___pv_queued_spin_lock_slowpath] = { .flags = SPINS },
	[FN_queued_read_lock_slowpath] = { .flags = SPINS | READS },
	[FN_queued_write_lock_slowpath] = { .flags = SPINS | WRITES },
	[FN_rwsem_down_read_slowpath] = { READS, .result = AS(RESULT, SIGNED_WORD) },
	[FN_rwsem_down_write_slowpath] = { WRITES, .result = AS(RESULT, SIGNED_WORD) },
	[FN_percpu_rwsem_wait] = { PER_CPU, .is_reader = AS(ARG(2), U8) },
	[FN_rt_mutex_slowlock] = { REAL_TIME, .result = AS(RESULT, S32) },
	[FN___mutex_lock_slowpath] = { .flags = MUTEX | SPINS },
	[FN___mutex_lock_killable_slowpath] = { MUTEX | SPINS, .result = AS(RESULT, S32) },
	[FN___mutex_lock_interruptible_slowpath] = { MUTEX | SPINS, .result = AS(RESULT, S32) },
	[FN___ww_mutex_lock_slowpath] = { MUTEX | SPINS, .result = AS(RESULT, S32) },
	[FN___ww_mutex_lock_interruptible_slowpath] = { MUTEX | SPINS, .result = AS(RESULT, S32) },
};

/* What the listeners at the two ends share. */
struct follower {
	struct lock_waits *waits;
	const struct slow_path *path; /* NULL for the events */
	const struct capture *begun_lock, *flags, *is_reader, *ended_lock, *result;
};

static void end_phase(struct lock_wait *wait, uint64_t now)
{
	wait->has_phase[wait->flags & SPINS] = true;
	wait->time[wait->flags & SPINS] += now - wait->since;
	wait->since = now;
}

static struct waiter event_waiter(const struct hit *hit, const struct capture *lock)
{
	return (struct waiter){ hit->tid, hit->tid ? 0 : hit->cpu, hit_value(hit, lock) };
}

/* Only an interrupt can put a second wait of one kind between a call and its return. */
static struct waiter function_waiter(const struct hit *hit, uint32_t flags)
{
	bool can_migrate = !(flags & SPINS) || (flags & MUTEX);

	return (struct waiter){ hit->tid, can_migrate ? 0 : hit->cpu,
				flags << CHAR_BIT | (hit->flags & IN_INTERRUPT) };
}

static struct lock_wait *wait_of(struct lock_waits *waits, struct waiter waiter)
{
	return table_insert(waits->by_waiter, &waiter, sizeof(waiter), NULL);
}

static struct lock_wait new_wait(const struct follower *follower, const struct hit *hit,
				 uint32_t flags)
{
	return (struct lock_wait){ hit_value(hit, follower->begun_lock), hit->timestamp, flags,
				   .gap_count = hit->run->gap_count };
}

/* The event comes again each time that the wait for a mutex changes its kind. */
static void on_contention(void *context, const struct hit *hit)
{
	const struct follower *follower = context;
	struct lock_wait *wait = wait_of(follower->waits, event_waiter(hit, follower->begun_lock));
	uint32_t flags = hit_value(hit, follower->flags);

	if (wait->flags & flags & MUTEX) {
		end_phase(wait, hit->timestamp);
		wait->flags = flags;
	} else {
		*wait = new_wait(follower, hit, flags);
	}
}

static void on_call(void *context, const struct hit *hit)
{
	const struct follower *follower = context;
	uint32_t flags = follower->path->flags;
	struct lock_wait *wait = wait_of(follower->waits, function_waiter(hit, flags));

	if (follower->is_reader)
		flags |= hit_value(hit, follower->is_reader) ? READS : WRITES;
	*wait = new_wait(follower, hit, flags);
}

static void on_end(void *context, const struct hit *hit)
{
	const struct follower *follower = context;
	struct lock_waits *waits = follower->waits;
	struct waiter waiter = follower->path ? function_waiter(hit, follower->path->flags)
					      : event_waiter(hit, follower->ended_lock);
	struct lock_wait *wait = table_find(waits->by_waiter, &waiter, sizeof(waiter));
	int64_t result = follower->result ? hit_value(hit, follower->result) : 0;

	waits->ended = (struct lock_wait){ 0 };
	if (!wait)
		return;
	end_phase(wait, hit->timestamp);
	if (run_pair_is_whole(hit->run, wait->gap_count) &&
	    (result >= 0 || result < -LARGEST_ERRNO))
		waits->ended = *wait;
	table_remove(waits->by_waiter, wait);
}

static void turn_mutex_wait(struct lock_waits *waits, const struct hit *hit, uint32_t flags)
{
	struct waiter waiter = function_waiter(hit, MUTEX | SPINS);
	struct lock_wait *wait = table_find(waits->by_waiter, &waiter, sizeof(waiter));

	if (!wait)
		return;
	end_phase(wait, hit->timestamp);
	wait->flags = flags;
}

static void on_sleep(void *waits, const struct hit *hit)
{
	turn_mutex_wait(waits, hit, MUTEX);
}

static void on_waking(void *waits, const struct hit *hit)
{
	turn_mutex_wait(waits, hit, MUTEX | SPINS);
}

static struct tap *listen_at(struct plan *plan, struct site site,
			     void (*hear)(void *, const struct hit *), void *context,
			     struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, site, diag);

	if (tap)
		tap_listen(tap, (struct listener){ hear, .context = context });
	return tap;
}

static int follow_events(struct follower *follower, struct plan *plan, struct diag *diag)
{
	struct tap *begin = listen_at(plan, TRACEPOINT("lock", "contention_begin"), on_contention,
				      follower, diag);
	struct tap *end = begin ? listen_at(plan, CONTENTION_END, on_end, follower, diag) : NULL;

	if (!end)
		return -1;
	follower->begun_lock = tap_field(begin, "lock_addr");
	follower->flags = tap_field(begin, "flags");
	follower->ended_lock = tap_field(end, "lock_addr");
	follower->result = tap_field(end, "ret");
	return 0;
}

/* A mutex's slow path spins, except while it is in this function. */
static int follow_sleeps(struct lock_waits *waits, struct plan *plan, struct diag *diag)
{
	if (waits->follows[FN_schedule_preempt_disabled])
		return 0;
	waits->follows[FN_schedule_preempt_disabled] = true;
	if (!listen_at(plan, FUNCTION(schedule_preempt_disabled), on_sleep, waits, diag))
		return -1;
	return listen_at(plan, RETURN_FROM(schedule_preempt_disabled), on_waking, waits, diag) ? 0
											       : -1;
}

static int follow_slow_path(struct follower *follower, struct plan *plan,
			    enum kernel_function function, struct diag *diag)
{
	const struct slow_path *path = follower->path = &slow_paths[function];
	struct tap *begin = listen_at(plan, ENTRY_OF(function), on_call, follower, diag);
	struct tap *end =
		begin ? listen_at(plan, RETURN_OF(function), on_end, follower, diag) : NULL;

	if (!end)
		return -1;
	follower->begun_lock = tap_fetch(begin, ARG(1));
	follower->is_reader = path->is_reader ? tap_fetch(begin, path->is_reader) : NULL;
	follower->result = path->result ? tap_fetch(end, path->result) : NULL;
	return path->flags & MUTEX ? follow_sleeps(follower->waits, plan, diag) : 0;
}

int lock_waits_follow(struct lock_waits *waits, struct plan *plan, struct site end,
		      struct diag *diag)
{
	if (waits->follows[end.function])
		return 0;
	waits->follows[end.function] = true;
	waits->by_waiter = waits->by_waiter ?: plan_table(plan, sizeof(struct lock_wait));

	struct follower *follower = arena_new(&plan->arena, struct follower);

	follower->waits = waits;
	return end.function ? follow_slow_path(follower, plan, end.function, diag)
			    : follow_events(follower, plan, diag);
}
