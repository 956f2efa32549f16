#include "backend-tracefs/providers/kernel/lock_attempts.h"

enum {
	DEEPEST = 8
};

struct caller {
	int32_t tid, cpu; /* the CPU tells idle threads apart */
	int32_t context_level;
};

struct attempt {
	enum kernel_function function;
	bool is_wrapper; /* it called another of these functions for the same lock */
	uint64_t lock;
	uint64_t gap_count; /* the run's, when it began */
};

/* A thread that waits for a mutex takes spinlocks meanwhile. */
struct open_attempts {
	struct attempt items[DEEPEST];
	size_t count;
};

struct follower {
	struct lock_attempts *attempts;
	enum kernel_function function;
	const struct capture *lock;
};

static struct caller caller_of(const struct hit *hit)
{
	return (struct caller){ hit->tid, hit->tid ? 0 : hit->cpu, context_level(hit->flags) };
}

static void on_call(void *context, const struct hit *hit)
{
	const struct follower *follower = context;
	struct caller caller = caller_of(hit);
	struct open_attempts *open =
		table_insert(follower->attempts->by_caller, &caller, sizeof(caller), NULL);

	/* Only calls whose returns were missed pile up so far. */
	if (open->count == DEEPEST)
		memmove(open->items, open->items + 1, --open->count * sizeof(*open->items));
	open->items[open->count++] =
		(struct attempt){ follower->function, .lock = hit_value(hit, follower->lock),
				  .gap_count = hit->run->gap_count };
}

/* A call that began before tracing did has no lock to report. */
static void on_return(void *context, const struct hit *hit)
{
	const struct follower *follower = context;
	struct lock_attempts *attempts = follower->attempts;
	struct caller caller = caller_of(hit);
	struct open_attempts *open = table_find(attempts->by_caller, &caller, sizeof(caller));
	size_t depth = open ? open->count : 0;

	attempts->ended_lock = 0;
	while (depth && open->items[depth - 1].function != follower->function)
		depth--;
	if (!depth)
		return;

	struct attempt ended = open->items[--depth];

	if (!ended.is_wrapper && run_pair_is_whole(hit->run, ended.gap_count))
		attempts->ended_lock = ended.lock;
	open->count = depth;
	if (!depth)
		table_remove(attempts->by_caller, open);
	else if (open->items[depth - 1].lock == ended.lock)
		open->items[depth - 1].is_wrapper = true;
}

int lock_attempts_follow(struct lock_attempts *attempts, struct plan *plan,
			 enum kernel_function function, struct diag *diag)
{
	if (attempts->follows[function])
		return 0;
	attempts->follows[function] = true;
	attempts->by_caller = attempts->by_caller ?: plan_table(plan, sizeof(struct open_attempts));

	struct tap *entry = plan_named_tap(plan, ENTRY_OF(function), diag);
	struct tap *end = entry ? plan_named_tap(plan, RETURN_OF(function), diag) : NULL;

	if (!end)
		return -1;

	struct follower *follower = arena_new(&plan->arena, struct follower);

	*follower = (struct follower){ attempts, function, tap_fetch(entry, ARG(1)) };
	tap_listen(entry, (struct listener){ on_call, .context = follower });
	tap_listen(end, (struct listener){ on_return, .context = follower });
	return 0;
}
