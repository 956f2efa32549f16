#include "backend-tracefs/providers/program/lock_calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <time.h>

#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/providers/program/own_ids.h"
#include "dcore/base/text.h"

enum {
	DEEPEST_TAIL_CALLS = 3,
	NANOSECONDS = 1000000000
};

/* Offsets in glibc's pthread_mutex_t and pthread_rwlock_t, and the bits of a mutex's kind. */
enum {
	MUTEX_WORD = 0,
	MUTEX_COUNT = 4,
	MUTEX_OWNER = 8,
	MUTEX_KIND = 16,
	RWLOCK_WRITER = 24,

	KIND_TYPE = 3,
	KIND_ID_IN_WORD = 16 | 32 /* robust, or inheriting priority */
};

enum lock_role {
	LOCKS,
	UNLOCKS,
	WAITS /* on a condition: unlocks, and locks again */
};

/* The first that matches counts. The numbers are those of arguments, or 0 if there is none. */
static const struct lock_function {
	const char *pattern;
	enum lock_kind kind;
	enum lock_role role;
	int clock, deadline;
} lock_functions[] = {
	[MUTEX] = { "pthread_mutex_unlock", MUTEX, .role = UNLOCKS },
	[RWLOCK] = { "pthread_rwlock_unlock", RWLOCK, .role = UNLOCKS },
	{ "pthread_mutex_*lock", MUTEX, .role = LOCKS },
	{ "pthread_rwlock_*lock", RWLOCK, .role = LOCKS },
	{ "pthread_cond_wait", MUTEX, .role = WAITS },
	{ "pthread_cond_timedwait", MUTEX, WAITS, .deadline = 2 },
	{ "pthread_cond_clockwait", MUTEX, WAITS, .clock = 2, .deadline = 3 },
};

struct lock_set {
	struct plan *plan;
	struct lock_probes probes;
	struct table *calls;   /* under way, by thread */
	struct table *planned; /* the set of functions whose returns have probes */
	struct own_ids ids;
	struct diag *diag; /* while it is planned */
	int futex_number;
};

struct call {
	uint64_t lock;
	int64_t detail; /* a mutex's recursion, or whether a rwlock is for writing */
	bool is_unsure; /* of that recursion */
	bool is_wait, has_blocked;
	uint64_t gap_count; /* the run's, when it began */
};

struct lock_site {
	struct lock_set *set;
	struct extractor *extractors[MOMENTS];
	bool is_writer;
	/* Each site has only those that it needs. */
	const struct capture *lock, *word, *count, *owner, *kind, *clock, *nanoseconds;
	const struct capture *result, *operation, *number;
};

enum holder {
	HELD_BY_CALLER,
	NOT_BY_CALLER,
	HOLDER_UNKNOWN
};

bool has_lock_functions(struct object *object, enum lock_kind kind)
{
	return object_symbol_named(object, lock_functions[kind].pattern);
}

/* `outcome` follows a rwlock's `detail`, and takes the place of a mutex's. */
static void fire(const struct lock_site *site, enum lock_moment moment, const struct hit *hit,
		 const struct call *call, int64_t outcome)
{
	if (!site->extractors[moment])
		return;

	struct firing *firing = extractor_firing(site->extractors[moment], hit);
	bool is_mutex = site->set->probes.kind == MUTEX;

	firing->slots[0] = call->lock;
	firing->slots[1] = is_mutex && moment > RELEASE ? outcome : call->detail;
	firing->slots[2] = is_mutex ? 0 : outcome;
	run_fire(hit->run, firing);
}

static struct call *call_of(const struct lock_site *site, const struct hit *hit)
{
	struct call *call = table_find(site->set->calls, &hit->tid, sizeof(hit->tid));

	if (!call || run_pair_is_whole(hit->run, call->gap_count))
		return call;
	table_remove(site->set->calls, call);
	return NULL;
}

static void lose_firing(const struct lock_site *site, enum lock_moment moment, struct run *run)
{
	if (!site->set->probes.at[moment])
		return;
	run_count_drops(run, "a thread ended before its id in its own pid namespace was read", 1);
	run_lose_firing(run, PERF_BUFFERS);
}

/* A mutex has its holder's id as that thread knows it. */
static enum holder holder_at(const struct lock_site *site, const struct hit *hit)
{
	int32_t self = own_id(site->set->ids, hit->sample->pid, hit->tid);
	int32_t owner = hit_value(hit, site->kind) & KIND_ID_IN_WORD
				? hit_value(hit, site->word) & FUTEX_TID_MASK
				: hit_value(hit, site->owner);

	if (owner && owner == (self ?: hit->tid))
		return HELD_BY_CALLER;
	return self || !owner ? NOT_BY_CALLER : HOLDER_UNKNOWN;
}

static bool is_recursive(const struct lock_site *site, const struct hit *hit)
{
	return (hit_value(hit, site->kind) & KIND_TYPE) == PTHREAD_MUTEX_RECURSIVE;
}

static struct call *begin_call(const struct lock_site *site, const struct hit *hit, int64_t detail)
{
	struct call *call = table_insert(site->set->calls, &hit->tid, sizeof(hit->tid), NULL);

	*call = (struct call){ hit_value(hit, site->lock), detail,
			       .gap_count = hit->run->gap_count };
	return call;
}

static void on_lock(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	enum holder holder =
		site->kind && is_recursive(site, hit) ? holder_at(site, hit) : NOT_BY_CALLER;

	begin_call(site, hit, site->is_writer || holder == HELD_BY_CALLER)->is_unsure =
		holder == HOLDER_UNKNOWN;
}

/* Fires for an unlock or the first half of a wait. Returns false if the mutex is not let go. */
static bool release_mutex(const struct lock_site *site, const struct hit *hit, struct call *call)
{
	int kind = hit_value(hit, site->kind);
	bool is_checked = kind & KIND_ID_IN_WORD || is_recursive(site, hit) ||
			  (kind & KIND_TYPE) == PTHREAD_MUTEX_ERRORCHECK;
	enum holder holder = is_checked ? holder_at(site, hit) : HELD_BY_CALLER;

	*call = (struct call){ hit_value(hit, site->lock),
			       .detail =
				       is_recursive(site, hit) && hit_value(hit, site->count) > 1 };
	if (holder == HOLDER_UNKNOWN)
		lose_firing(site, site->set->probes.at[RELEASE] ? RELEASE : ERROR, hit->run);
	else
		fire(site, holder == HELD_BY_CALLER ? RELEASE : ERROR, hit, call, EPERM);
	return holder != NOT_BY_CALLER;
}

static void on_unlock(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call call = { .lock = hit_value(hit, site->lock) };

	if (site->set->probes.kind == MUTEX) {
		release_mutex(site, hit, &call);
		return;
	}
	call.detail = hit_value(hit, site->owner) != 0;
	fire(site, RELEASE, hit, &call, 0);
}

static bool has_valid_deadline(const struct lock_site *site, const struct hit *hit)
{
	int64_t clock = site->clock ? hit_value(hit, site->clock) : CLOCK_REALTIME;

	return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
	       (!site->nanoseconds || (uint64_t)hit_value(hit, site->nanoseconds) < NANOSECONDS);
}

static void on_wait(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call release;

	if (has_valid_deadline(site, hit) && release_mutex(site, hit, &release))
		begin_call(site, hit, release.detail)->is_wait = true;
}

/* To sleep on a condition is not to block on its mutex. */
static void on_futex(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call *call = call_of(site, hit);
	int command = hit_value(hit, site->operation) & FUTEX_CMD_MASK;

	if (!call || call->has_blocked || command == FUTEX_WAKE || command == FUTEX_UNLOCK_PI ||
	    (call->is_wait && (uint64_t)hit_value(hit, site->lock) != call->lock))
		return;
	call->has_blocked = true;
	fire(site, BLOCK, hit, call, 0);
}

static void on_return(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call *call = call_of(site, hit);
	int error = hit_value(hit, site->result);

	if (!call)
		return;

	bool is_held = !error || error == EOWNERDEAD || (call->is_wait && error == ETIMEDOUT);

	if (call->has_blocked)
		fire(site, BLOCKED, hit, call, is_held);
	if (is_held && call->is_unsure && !call->has_blocked)
		lose_firing(site, ACQUIRE, hit->run);
	else if (is_held)
		fire(site, ACQUIRE, hit, call, 0);
	else if (error != EBUSY)
		fire(site, ERROR, hit, call, error);
	table_remove(site->set->calls, call);
}

/* `moments` has a bit for each that fires at the tap. NULL if the tap is. */
static struct lock_site *listen_at(struct lock_set *set, struct tap *tap, unsigned moments,
				   void (*hear)(void *context, const struct hit *hit))
{
	if (!tap)
		return NULL;

	struct lock_site *site = arena_new(&set->plan->arena, struct lock_site);
	struct binding binding = { tap->site, .cannot_carry = true };

	site->set = set;
	for (enum lock_moment moment = 0; moment < MOMENTS; moment++)
		if ((moments >> moment & 1) && set->probes.at[moment])
			site->extractors[moment] = extractor_plan(set->plan, set->probes.at[moment],
								  &binding, set->diag);
	tap_listen(tap, (struct listener){ hear, .context = site });
	return site;
}

static struct tap *tap_at(struct lock_set *set, uint64_t address)
{
	if (instruction_can_be_probed(set->probes.module->object, address))
		return plan_program_tap(set->plan, set->probes.module, address, 0, set->probes.loc,
					set->diag);
	diag_error(set->diag, set->probes.loc, NULL, "the kernel cannot probe the locks of %s",
		   set->probes.module->object->name);
	return NULL;
}

/* The result is known only where a tail call's own function returns. */
static void plan_returns(struct lock_set *set, struct code_range body, int depth)
{
	struct function_code code;
	bool is_new;

	table_insert(set->planned, &body.start, sizeof(body.start), &is_new);
	if (!is_new)
		return;
	if (!function_decode(set->probes.module->object, body, &code) || depth > DEEPEST_TAIL_CALLS)
		diag_error(set->diag, set->probes.loc, NULL,
			   "cannot find where the lock functions of %s return",
			   set->probes.module->object->name);
	vec_each(exit, &code.exits) {
		if (diag_failed(set->diag))
			break;
		if (exit->target)
			plan_returns(set, (struct code_range){ .start = exit->target }, depth + 1);
		if (exit->kind != EXIT_RETURN)
			continue;

		struct tap *tap = tap_at(set, exit->address);
		struct lock_site *site =
			listen_at(set, tap, 1 << ACQUIRE | 1 << BLOCKED | 1 << ERROR, on_return);

		if (site)
			site->result =
				tap_fetch(tap, AS(set->probes.module->object->code->result, S32));
	}
	function_code_free(&code);
}

static void fetch_lock(struct lock_site *site, struct tap *tap,
		       const struct lock_function *function)
{
	const struct fetch *const *arguments = instruction_set_native()->arguments;
	const struct fetch *lock = arguments[function->role == WAITS];

	site->lock = tap_fetch(tap, lock);
	if (function->kind == RWLOCK) {
		if (function->role == UNLOCKS)
			site->owner = tap_fetch(tap, AS(LOAD(lock, RWLOCK_WRITER), S32));
		return;
	}
	site->word = tap_fetch(tap, AS(LOAD(lock, MUTEX_WORD), S32));
	site->count = tap_fetch(tap, AS(LOAD(lock, MUTEX_COUNT), S32));
	site->owner = tap_fetch(tap, AS(LOAD(lock, MUTEX_OWNER), S32));
	site->kind = tap_fetch(tap, AS(LOAD(lock, MUTEX_KIND), S32));
	if (function->clock)
		site->clock = tap_fetch(tap, AS(arguments[function->clock], S32));
	if (function->deadline)
		site->nanoseconds =
			tap_fetch(tap, LOAD(arguments[function->deadline], sizeof(int64_t)));
}

static void plan_function(struct lock_set *set, const struct user_symbol *symbol,
			  const struct lock_function *function)
{
	static void (*const listeners[])(void *, const struct hit *) = {
		[LOCKS] = on_lock, [UNLOCKS] = on_unlock, [WAITS] = on_wait
	};
	const struct enabled_probe *const *at = set->probes.at;
	bool sees_entry =
		function->role != LOCKS && (at[RELEASE] || (at[ERROR] && function->kind == MUTEX));
	bool sees_return =
		function->role != UNLOCKS && (at[ACQUIRE] || at[BLOCK] || at[BLOCKED] || at[ERROR]);
	struct tap *tap = sees_entry || sees_return ? tap_at(set, symbol->address) : NULL;
	struct lock_site *site = listen_at(set, tap, sees_entry ? 1 << RELEASE | 1 << ERROR : 0,
					   listeners[function->role]);

	if (!site)
		return;
	site->is_writer = text_ends_with(symbol->name, "wrlock");
	fetch_lock(site, tap, function);
	if (sees_return)
		plan_returns(set, (struct code_range){ symbol->address, symbol->size }, 0);
}

static const struct lock_function *lock_function_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(lock_functions); i++)
		if (probe_part_matches(lock_functions[i].pattern, name))
			return &lock_functions[i];
	return NULL;
}

/* An old version of a function passes its call on to the present one, which has the same name. */
static bool calls_namesake(struct object *object, const struct user_symbol *symbol)
{
	transfer_list transfers = { 0 };
	bool does = false;

	list_transfers(object, (struct code_range){ symbol->address, symbol->size }, &transfers);
	vec_each(other, &object->symbols)
		if (other->address != symbol->address && !strcmp(other->name, symbol->name))
			vec_each(transfer, &transfers)
				does |= transfer->target == other->address;
	vec_free(&transfers);
	return does;
}

static void on_any_call(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;

	if (hit_value(hit, site->number) == site->set->futex_number)
		on_futex(context, hit);
}

static void watch_futex(struct lock_set *set)
{
	struct system *system = set->plan->system;
	bool has_own_event = system_event(system, "syscalls", "sys_enter_futex");
	struct site event = has_own_event ? (struct site)TRACEPOINT("syscalls", "sys_enter_futex")
					  : (struct site)TRACEPOINT("raw_syscalls", "sys_enter");
	struct tap *tap = plan_tap(set->plan, event, set->probes.loc, set->diag);
	struct lock_site *site =
		listen_at(set, tap, 1 << BLOCK, has_own_event ? on_futex : on_any_call);

	if (!site)
		return;
	site->lock = has_own_event ? tap_field(tap, "uaddr") : tap_element(tap, "args", 0);
	site->operation = has_own_event ? tap_field(tap, "op") : tap_element(tap, "args", 1);
	if (has_own_event)
		return;
	set->futex_number = arch_syscall_number(system_arch(system)->abi, "futex");
	site->number = tap_field(tap, "id");
	vec_each(listener, &tap->listeners)
		if (listener->context == site)
			listener->filter =
				arena_printf(&set->plan->arena, "id==%d", set->futex_number);
}

void lock_calls_plan(struct plan *plan, const struct lock_probes *probes, struct diag *diag)
{
	struct lock_set *set = arena_new(&plan->arena, struct lock_set);
	struct object *object = probes->module->object;
	uint64_t last = 0;

	*set = (struct lock_set){ plan,
				  *probes,
				  plan_table(plan, sizeof(struct call)),
				  plan_table(plan, sizeof(char)),
				  own_ids_create(plan, probes->module->pid),
				  .diag = diag };
	vec_each(symbol, &object->symbols) {
		const struct lock_function *function = lock_function_named(symbol->name);

		if (symbol->address == last || !function || function->kind != probes->kind ||
		    calls_namesake(object, symbol))
			continue;
		last = symbol->address;
		plan_function(set, symbol, function);
	}
	if (probes->at[BLOCK] || probes->at[BLOCKED])
		watch_futex(set);
}
