/*
 * plockstat.c - mutex and rwlock probes, made from the C library's pthread functions.
 *
 * A call's entry says which lock it is, and its return how it went. A thread that calls futex(2)
 * between the two has blocked.
 */
#include <errno.h>
#include <linux/futex.h>

#include "backend-tracefs/providers/program/programs.h"
#include "dcore/base/text.h"

enum lock_kind {
	MUTEX,
	RWLOCK,
	LOCK_KINDS
};

enum lock_moment {
	ACQUIRE,
	RELEASE,
	BLOCK,
	BLOCKED,
	ERROR,
	MOMENTS
};

enum {
	DEEPEST_TAIL_CALLS = 3
};

/* Offsets in glibc's pthread_mutex_t and pthread_rwlock_t. */
enum {
	MUTEX_COUNT = 4,
	MUTEX_OWNER = 8,
	RWLOCK_WRITER = 24
};

static const struct probe_argument arguments[] = { { .slot = 0, .type_name = "uintptr_t" },
						   { .slot = 1, .type_name = "int" },
						   { .slot = 2, .type_name = "int" } };

static const struct {
	const char *name;
	struct signature signature;
} rows[LOCK_KINDS][MOMENTS] = {
	{ { "mutex-acquire", { arguments, .count = 2 } },
	  { "mutex-release", { arguments, .count = 2 } },
	  { "mutex-block", { arguments, .count = 1 } },
	  { "mutex-blocked", { arguments, .count = 2 } },
	  { "mutex-error", { arguments, .count = 2 } } },
	{ { "rw-acquire", { arguments, .count = 2 } },
	  { "rw-release", { arguments, .count = 2 } },
	  { "rw-block", { arguments, .count = 2 } },
	  { "rw-blocked", { arguments, .count = 3 } },
	  { "rw-error", { arguments, .count = 3 } } },
};

static const char *const unlock_functions[LOCK_KINDS] = { "pthread_mutex_unlock",
							  "pthread_rwlock_unlock" };
static const char *const lock_patterns[LOCK_KINDS] = { "pthread_mutex_*lock",
						       "pthread_rwlock_*lock" };

struct lock_probe {
	struct program_probe base;
	enum lock_kind kind;
	enum lock_moment moment;
};

/* The probes of one kind of lock in one file. */
struct lock_set {
	struct plan *plan;
	const struct module *module;
	enum lock_kind kind;
	const struct enabled_probe *probes[MOMENTS];
	struct loc loc;
	struct table *calls;   /* under way, by thread */
	struct table *planned; /* the set of functions whose returns have probes */
	struct diag *diag;
};

struct call {
	uint64_t lock;
	int64_t detail; /* a mutex's recursion, or whether a rwlock is for writing */
	bool has_blocked;
	uint64_t gap_count; /* the plan's, when it began */
};

struct lock_site {
	struct lock_set *set;
	struct extractor *extractors[MOMENTS];
	const struct capture *first, *second; /* what each kind of site fetches */
	bool is_writer;
};

/* It is the shared library, or a program that is linked statically. */
static bool is_glibc(const struct module *module)
{
	struct object *object = module->object;
	GElf_Shdr header;

	if (text_starts_with(object->name, "libc.so.6") ||
	    text_starts_with(object->name, "libpthread"))
		return true;
	return module->is_main && !object_section(object, ".interp", &header) &&
	       object_symbol_named(object, "__libc_setup_tls");
}

static void match_module(struct program_provider *provider, const struct module *module,
			 const struct probe_description *description, probe_list *matches)
{
	for (enum lock_kind kind = 0; kind < LOCK_KINDS; kind++) {
		for (enum lock_moment moment = 0; moment < MOMENTS; moment++) {
			const char *name = rows[kind][moment].name;

			if (!probe_part_matches(description->name, name) ||
			    !object_symbol_named(module->object, unlock_functions[kind]))
				continue;

			struct lock_probe *probe =
				program_probe(provider, module, 0, "plockstat", "", name);

			*probe = (struct lock_probe){ probe->base, kind, moment };
			vec_push(matches, &probe->base.probe);
		}
	}
}

static int match_process(struct program_provider *provider,
			 const struct probe_description *description, int64_t pid,
			 probe_list *matches, struct diag *diag)
{
	const module_list *modules = modules_of(provider, pid, description->loc, diag);

	if (!modules)
		return -1;
	vec_each(module, modules)
		if (module_matches(description->module, module) && is_glibc(module))
			match_module(provider, module, description, matches);
	return 0;
}

/* These probes slow every lock, so a description with no provider must plainly mean them. */
static int match_targets(struct program_provider *provider,
			 const struct probe_description *description, probe_list *matches,
			 struct diag *diag)
{
	const struct provider_context *context = provider->context;

	if ((!text_starts_with(description->name, "mutex-") &&
	     !text_starts_with(description->name, "rw-")) ||
	    !probe_part_matches(description->function, "") ||
	    matches_kernel_probe(description, matches))
		return 0;
	for (size_t i = 0; i < context->target_count; i++)
		if (match_process(provider, description, context->targets[i].pid, matches, diag) <
		    0)
			return -1;
	return 0;
}

static int match(struct provider *base, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct program_provider *provider = program_provider_of(base);
	int64_t pid = provider_pid(description->provider, "plockstat");

	if (names_any_provider(description))
		return match_targets(provider, description, matches, diag);
	if (!pid || !strcmp(description->provider, "plockstat"))
		return diag_error(
			diag, description->loc, "D_PROC_BADPID",
			"write plockstat123, plockstat$target with -c or -p, or plockstat*");
	if (!strcmp(description->provider, "plockstat*"))
		pid = EVERY_PROCESS;
	if (pid < 0 || !probe_part_matches(description->function, ""))
		return 0;
	if (!provider->context->system->options->zdefs &&
	    (!strcmp(description->name, "mutex-spin") || !strcmp(description->name, "mutex-spun")))
		return diag_error(
			diag, description->loc, "D_PDESC_ZERO",
			"there is no %s: glibc spins inside pthread_mutex_lock(), where no "
			"probe can tell; use mutex-block",
			description->name);

	return match_process(provider, description, pid, matches, diag);
}

static const struct lock_probe *lock_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct lock_probe, base.probe);
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return &rows[lock_probe_of(probe)->kind][lock_probe_of(probe)->moment].signature;
}

/* `outcome` follows a rwlock's `detail`, and takes the place of a mutex's. */
static void fire(const struct lock_site *site, enum lock_moment moment, const struct hit *hit,
		 const struct call *call, int64_t outcome)
{
	if (!site->extractors[moment])
		return;

	struct firing *firing = extractor_firing(site->extractors[moment], hit);
	bool is_mutex = site->set->kind == MUTEX;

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

static void on_lock(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call *call = table_insert(site->set->calls, &hit->tid, sizeof(hit->tid), NULL);

	*call = (struct call){ hit_value(hit, site->first),
			       .detail = site->second ? hit_value(hit, site->second) == hit->tid
						      : site->is_writer,
			       .gap_count = hit->run->gap_count };
}

static void on_futex(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call *call = call_of(site, hit);

	if (!call || call->has_blocked ||
	    (hit_value(hit, site->first) & FUTEX_CMD_MASK) == FUTEX_WAKE)
		return;
	call->has_blocked = true;
	fire(site, BLOCK, hit, call, 0);
}

static void on_return(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call *call = call_of(site, hit);
	int error = hit_value(hit, site->first);
	bool is_held = !error || error == EOWNERDEAD;

	if (!call)
		return;
	if (call->has_blocked)
		fire(site, BLOCKED, hit, call, is_held);
	if (is_held)
		fire(site, ACQUIRE, hit, call, 0);
	else if (error != EBUSY)
		fire(site, ERROR, hit, call, error);
	table_remove(site->set->calls, call);
}

static void on_unlock(void *context, const struct hit *hit)
{
	const struct lock_site *site = context;
	struct call call = { hit_value(hit, site->first),
			     .detail = hit_value(hit, site->second) > (site->set->kind == MUTEX) };

	fire(site, RELEASE, hit, &call, 0);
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
		if ((moments >> moment & 1) && set->probes[moment])
			site->extractors[moment] =
				extractor_plan(set->plan, set->probes[moment], &binding, set->diag);
	tap_listen(tap, (struct listener){ hear, .context = site });
	return site;
}

static struct tap *tap_at(struct lock_set *set, uint64_t address)
{
	if (instruction_can_be_probed(set->module->object, address))
		return plan_program_tap(set->plan, set->module, address, 0, set->loc, set->diag);
	diag_error(set->diag, set->loc, NULL, "the kernel cannot probe the locks of %s",
		   set->module->object->name);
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
	if (!function_decode(set->module->object, body, &code) || depth > DEEPEST_TAIL_CALLS)
		diag_error(set->diag, set->loc, NULL,
			   "cannot find where the lock functions of %s return",
			   set->module->object->name);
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
			site->first = tap_fetch(tap, AS(set->module->object->code->result, S32));
	}
	function_code_free(&code);
}

static void plan_function(struct lock_set *set, const struct user_symbol *symbol, bool is_unlock)
{
	struct tap *tap = tap_at(set, symbol->address);
	struct lock_site *site =
		listen_at(set, tap, is_unlock << RELEASE, is_unlock ? on_unlock : on_lock);

	if (!site)
		return;

	const struct fetch *lock = set->module->object->code->arguments[0];
	int mutex_member = is_unlock ? MUTEX_COUNT : MUTEX_OWNER;
	int offset = set->kind == MUTEX ? mutex_member : RWLOCK_WRITER;

	site->first = tap_fetch(tap, lock);
	site->is_writer = text_ends_with(symbol->name, "wrlock");
	if (set->kind == MUTEX || is_unlock)
		site->second = tap_fetch(tap, AS(LOAD(lock, offset), S32));
	if (!is_unlock)
		plan_returns(set, (struct code_range){ symbol->address, symbol->size }, 0);
}

static void plan_set(struct lock_set *set)
{
	const struct enabled_probe *const *probes = set->probes;
	bool sees_blocking = probes[BLOCK] || probes[BLOCKED];
	uint64_t last = 0;

	vec_each(symbol, &set->module->object->symbols) {
		bool is_unlock = !strcmp(symbol->name, unlock_functions[set->kind]);

		if (symbol->address == last ||
		    !probe_part_matches(lock_patterns[set->kind], symbol->name))
			continue;
		last = symbol->address;
		if (is_unlock ? probes[RELEASE] != NULL
			      : sees_blocking || probes[ACQUIRE] || probes[ERROR])
			plan_function(set, symbol, is_unlock);
	}
	if (!sees_blocking)
		return;

	struct tap *tap =
		plan_tap(set->plan, TRACEPOINT("syscalls", "sys_enter_futex"), set->loc, set->diag);
	struct lock_site *site = listen_at(set, tap, 1 << BLOCK, on_futex);

	if (site)
		site->first = tap_field(tap, "op");
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct table *sets = plan_table(plan, sizeof(struct lock_set));
	struct lock_set *set;

	for (size_t i = 0; i < count; i++) {
		const struct lock_probe *probe = lock_probe_of(probes[i]->probe);
		const struct module *module = &probe->base.module;
		const uint64_t key[] = { module->pid, module->object->fd, probe->kind };

		set = table_insert(sets, key, sizeof(key), NULL);
		if (!set->plan)
			*set = (struct lock_set){ plan,
						  module,
						  probe->kind,
						  .loc = probe_loc(probes[i]),
						  .calls = plan_table(plan, sizeof(struct call)),
						  .planned = plan_table(plan, 1),
						  .diag = diag };
		set->probes[probe->moment] = probes[i];
		if (probe_reads_memory(plan, probes[i]))
			return diag_error(
				diag, probe_loc(probes[i]), NULL,
				"a plockstat probe cannot read memory: use the pid provider on "
				"the pthread functions");
	}
	table_each(set, sets)
		plan_set(set);
	return diag_failed(diag) ? -1 : 0;
}

struct kernel_provider *plockstat_provider_create(struct provider_context *context)
{
	static const struct program_kind kind = {
		{ { .match = match, .signature = signature }, .plan = plan_probes },
		.probe_size = sizeof(struct lock_probe),
	};

	return program_provider_create(context, &kind);
}
