#include "backend-tracefs/providers/syscall/routes.h"

#include <sched.h>

#include "backend-tracefs/kernel/features.h"
#include "backend-tracefs/providers/syscall/late_path.h"

enum {
	MOST_OWN_EVENTS = 24,
	MOST_FILTERED_NUMBERS = 64
};

/* One call's way to one probe. */
struct route {
	struct syscall_provider *syscalls;
	struct plan *plan;
	struct extractor *extractor;
	const struct call *call;
	enum direction direction;
	bool is_missed;	   /* by a hist on the call's own tracepoint */
	bool lacks_memory; /* that its clauses read */
	struct prefilter wanted;
	struct late_paths *late_paths;
	uint64_t path_slots;
	const struct capture *result;
	const struct capture *clone_flags; /* at entry, where the call has a condition */
	struct table *entered; /* the set of threads in the call, if an exec can return as it */
	struct route *next;    /* for the same number */
};

/* A tap that all calls pass, with the route for each number. */
struct dispatcher {
	struct tasks *tasks;
	struct tap *tap;
	const struct capture *number;
	struct route *routes[ABIS][SYSCALL_NUMBERS + 1];
	bool has_name[ABIS][SYSCALL_NUMBERS];
	bool tells_abis_apart, has_told_of_memory;
	const struct arch *renumbers_execs; /* of the returns, where an exec keeps its number */
	size_t route_count;
	struct prefilter wanted;    /* by any route */
	struct dispatcher *returns; /* of the 32-bit entries: where their numbers are needed next */
	struct table *calls;	    /* of the 32-bit returns: by thread, the one that it is in */
};

struct compat_call {
	uint32_t number;
	uint64_t gap_count; /* the plan's, when it began */
};

struct router {
	struct syscall_provider *syscalls;
	struct system *system;
	struct plan *plan;
	struct late_paths *late_paths;
	bool prefers_raw[DIRECTIONS];
	bool counts_in_kernel; /* on the calls' own tracepoints */
	struct dispatcher *raw[DIRECTIONS], *compat[DIRECTIONS];
	struct diag *diag;
};

bool syscall_prefers_raw(struct system *system, enum direction direction, size_t probe_count)
{
	return (probe_count > MOST_OWN_EVENTS || system->recording) && system_arch(system) &&
	       syscall_raw_event(system, direction);
}

bool syscall_has_compat_probe(struct system *system)
{
	return system_runs_32_bit_programs(system) &&
	       system_has_function(system, system_arch(system)->compat_dispatch);
}

bool syscall_returns_for_exec(struct system *system, const struct call *call)
{
	const struct arch *arch = system_arch(system);

	return arch && arch->exec_keeps_number &&
	       call->numbers[ABI_NATIVE] == arch->compat_execve &&
	       system_runs_32_bit_programs(system);
}

/* The result is an id in the caller's own namespace, so it cannot be looked up. */
static bool was_forking(const struct route *route, const struct hit *hit, int64_t result)
{
	const struct task *task = task_find(&route->syscalls->context->tasks->table, hit->tid);

	if (result < 0 || !task)
		return true;
	return result ? !task->last_made_thread : !task->process || task->process->pid == task->tid;
}

static bool is_forking(const struct route *route, const struct hit *hit)
{
	if (!route->clone_flags)
		return false;

	/* Among the raw tracepoint's arguments they come first. */
	struct event_field flags = route->clone_flags->field;

	if (flags.storage != FIELD_SCALAR)
		flags.size = flags.element_size;
	return !(event_field_value(&flags, hit_part_of(hit, route->clone_flags)->data) &
		 CLONE_THREAD);
}

static OUT_OF_LINE bool meets_condition(const struct route *route, const struct hit *hit,
					int64_t result)
{
	return (route->direction == RETURN
			? was_forking(route, hit, result)
			: is_forking(route, hit)) == (route->call->condition == IF_FORKING);
}

static ALWAYS_INLINE void follow(void *context, const struct hit *hit)
{
	const struct route *route = context;
	int64_t result = route->result ? hit_value(hit, route->result) : 0;

	if (route->call->condition != ALWAYS && !meets_condition(route, hit, result))
		return;

	struct firing *firing = extractor_firing(route->extractor, hit);

	if (route->direction == RETURN) {
		bool failed = result < 0 && result >= -LARGEST_ERRNO;

		firing->error = failed ? -result : 0;
		firing->slots[0] = firing->slots[1] = failed ? -1 : result;
	}
	firing->missed_by_kernel = route->is_missed;
	late_paths_fire(route->late_paths, firing, route->path_slots);
}

static OUT_OF_LINE void tell_of_memory(struct dispatcher *dispatcher)
{
	struct plan *plan = dispatcher->tap->plan;
	autofree char *text = xasprintf(
		"what the arguments of a 32-bit process's calls point to is not copied, so reading "
		"it is an error: that needs a probe on %s(), but %s",
		system_arch(plan->system)->compat_dispatch,
		system_lacks(plan->system, FEATURE_KPROBE) ?: "the kernel has no such function");

	dispatcher->has_told_of_memory = true;
	plan->printer->notice(plan->printer, text);
}

static ALWAYS_INLINE void follow_number(struct dispatcher *dispatcher, enum abi abi,
					uint64_t number, const struct hit *hit)
{
	if (number >= SYSCALL_NUMBERS || !dispatcher->has_name[abi][number])
		number = OTHER_NUMBERS;
	for (struct route *route = dispatcher->routes[abi][number]; route; route = route->next) {
		if (route->lacks_memory && !dispatcher->has_told_of_memory)
			tell_of_memory(dispatcher);
		follow(route, hit);
	}
}

/* Whether this is the return of an exec into the other ABI, under the old one's number. */
static bool ends_change_of_abi(const struct arch *arch, struct task *task, int64_t number)
{
	bool has_changed = task->is_in_exec && task->was_32_bits != (task->process->bits == 32);

	task->is_in_exec = false;
	return has_changed &&
	       arch_is_exec(task->was_32_bits ? arch->compat_abi : arch->abi, number);
}

static void on_raw(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	int64_t number = hit_value(hit, dispatcher->number);
	enum abi abi = ABI_NATIVE;

	if (dispatcher->tells_abis_apart) {
		struct task *task = task_find(&dispatcher->tasks->table, hit->tid);
		const struct arch *arch = dispatcher->renumbers_execs;

		if (task && task->process && task->process->bits == 32)
			abi = ABI_COMPAT;
		if (arch && task && task->process && ends_change_of_abi(arch, task, number)) {
			abi = ABI_COMPAT;
			number = arch->compat_execve;
		}
	}
	/* A return from a signal handler has no number, and is not the call's own return. */
	if (number != -1)
		follow_number(dispatcher, abi, number, hit);
}

static void on_compat_entry(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	uint32_t number = hit_value(hit, dispatcher->number);

	follow_number(dispatcher, ABI_COMPAT, number, hit);
	if (dispatcher->returns)
		*(struct compat_call *)table_insert(dispatcher->returns->calls, &hit->tid,
						    sizeof(hit->tid), NULL) =
			(struct compat_call){ number, dispatcher->tap->plan->gap_count };
}

static void on_compat_return(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	struct compat_call *call = table_find(dispatcher->calls, &hit->tid, sizeof(hit->tid));

	if (!call)
		return;
	if (plan_pair_is_whole(dispatcher->tap->plan, call->gap_count))
		follow_number(dispatcher, ABI_COMPAT, call->number, hit);
	table_remove(dispatcher->calls, call);
}

/* clone3 has its flags in memory. Its caller has just written them, so they can be read. */
static const struct capture *capture_clone_flags(struct tap *tap, const struct call *call,
						 const char *first_argument)
{
	bool is_indirect = !strcmp(call->linux_name, "clone3");

	if (tap->event && !is_indirect)
		return tap_field(tap, first_argument);

	autofree char *value = xasprintf("%s%s", tap->event ? "$" : "", first_argument);
	autofree char *flags = xasprintf("+u0(%s)", value);

	return tap_fetch(tap, is_indirect ? flags : value, "u64");
}

static struct route *new_route(struct router *router, const struct enabled_probe *probe,
			       const struct call *call, const struct binding *binding)
{
	struct extractor *extractor = extractor_plan(router->plan, probe, binding, router->diag);

	if (!extractor)
		return NULL;

	struct route *route = arena_new(&router->plan->arena, struct route);
	struct tap *tap = extractor_tap(extractor);

	*route = (struct route){ router->syscalls, router->plan, extractor, call,
				 .direction = syscall_probe_of(probe->probe)->direction };
	route->late_paths = router->late_paths;
	route->wanted = prefilter_of(router->plan, probe, binding);
	if (route->direction == RETURN)
		route->result =
			tap->event ? tap_field(tap, "ret") : tap_fetch(tap, "$retval", "s64");
	return route;
}

static void note_entry(void *context, const struct hit *hit)
{
	table_insert(((struct route *)context)->entered, &hit->tid, sizeof(hit->tid), NULL);
}

static void follow_unless_exec(void *context, const struct hit *hit)
{
	const struct route *route = context;
	void *entry = table_find(route->entered, &hit->tid, sizeof(hit->tid));

	if (entry)
		table_remove(route->entered, entry);
	if (entry || hit_value(hit, route->result))
		follow(context, hit);
}

/* Such an exec's return is a success that had no entry. A recording may lack the entries. */
static int follow_entries(struct router *router, struct route *route)
{
	struct binding entry;

	if (route->direction != RETURN || !syscall_returns_for_exec(router->system, route->call) ||
	    !syscall_bind_call(router->system, route->call, ENTRY, &entry))
		return 0;

	struct tap *tap = plan_tap(router->plan, entry.site, NO_LOC, router->diag);

	if (!tap)
		return -1;
	route->entered = plan_table(router->plan, sizeof(char));
	tap_listen(tap, (struct listener){ note_entry, .context = route });
	return 0;
}

static int add_own_route(struct router *router, const struct enabled_probe *probe,
			 const struct call *call, const struct binding *binding)
{
	struct route *route = new_route(router, probe, call, binding);

	if (!route || follow_entries(router, route) < 0)
		return -1;

	struct tap *tap = extractor_tap(route->extractor);

	if (call->condition != ALWAYS && route->direction == ENTRY)
		route->clone_flags = capture_clone_flags(
			tap, call,
			tap->event->field_count > 1 ? tap->event->fields[1].name : "clone_flags");
	route->path_slots = late_paths_watch(router->late_paths, probe, binding);
	tap_listen(tap, (struct listener){ route->entered ? follow_unless_exec : follow, route,
					   .prefilter = route->wanted });
	return 0;
}

static struct dispatcher *new_dispatcher(struct router *router, struct tap *tap)
{
	struct dispatcher *dispatcher = arena_new(&router->plan->arena, struct dispatcher);

	dispatcher->tasks = router->syscalls->context->tasks;
	dispatcher->tap = tap;
	dispatcher->wanted = NO_HITS;
	for (enum abi abi = ABI_NATIVE; abi < ABIS; abi++)
		syscall_named_numbers(router->syscalls, abi, dispatcher->has_name[abi]);
	return dispatcher;
}

static bool has_own_event(struct router *router, const struct call *call, enum direction direction)
{
	return !router->counts_in_kernel || syscall_event(router->system, call, direction);
}

static void join(struct router *router, struct dispatcher **dispatcher, struct route *route,
		 enum abi abi)
{
	if (!*dispatcher)
		*dispatcher = new_dispatcher(router, extractor_tap(route->extractor));

	struct route **first = &(*dispatcher)->routes[abi][route->call->numbers[abi]];

	route->is_missed =
		abi == ABI_COMPAT || !has_own_event(router, route->call, route->direction);
	prefilter_widen(&router->plan->arena, &(*dispatcher)->wanted, route->wanted);
	route->next = *first;
	*first = route;
	(*dispatcher)->route_count++;
}

/* The first read through a pointer that the raw events cannot follow, or NULL. */
static const struct memory_read *read_needing_own_event(const struct plan *plan,
							const struct enabled_probe *probe)
{
	bool is_entry = syscall_probe_of(probe->probe)->direction == ENTRY;

	vec_each(enabling, &probe->enablings) {
		vec_each(read, &plan_needs(plan, enabling->clause)->reads) {
			const struct origin *origin = &(*read)->address;
			bool is_saved = origin->clause && !clause_is_on(origin->clause, probe);

			/* No fetch can name an element of the entry's array of arguments. */
			if (is_saved || (is_entry && origin->kind == ORIGIN_ARGUMENT))
				return *read;
		}
	}
	return NULL;
}

static int check_own_events(struct system *system, struct loc loc, struct diag *diag)
{
	if (system->recording || system_event(system, "syscalls", "sys_enter_read"))
		return 0;
	return diag_error(diag, loc, NULL,
			  "a system call's pointers can be followed only at its own event, and the "
			  "kernel has none (CONFIG_FTRACE_SYSCALLS)");
}

void syscall_plan_bindings(struct plan *plan, const struct enabled_probe *probe,
			   binding_list *bindings, struct diag *diag)
{
	if (check_own_events(plan->system, probe_loc(probe), diag) == 0)
		probe_bindings(probe->probe, bindings);
}

static int add_raw_route(struct router *router, const struct enabled_probe *probe,
			 const struct call *call, enum abi abi)
{
	static const char *const arguments[] = { "args[0]", "args[1]", "args[2]",
						 "args[3]", "args[4]", "args[5]" };
	enum direction direction = syscall_probe_of(probe->probe)->direction;
	const struct event_format *event = syscall_raw_event(router->system, direction);
	const struct memory_read *read = read_needing_own_event(router->plan, probe);

	if (!event)
		return 0;
	if (read && check_own_events(router->system, read->loc, router->diag) < 0)
		return -1;

	struct binding binding = { .site = { SITE_TRACEPOINT, event->system, event->name },
				   .cannot_carry = true };

	for (size_t slot = 0; direction == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] = arguments[call->order[slot] - '0'];
	if (direction == RETURN)
		binding.sources[0] = binding.sources[1] = "ret";

	struct route *route = new_route(router, probe, call, &binding);

	if (!route)
		return -1;
	/* clone3's are in memory, out of reach here, so its entry keeps its Linux name. */
	if (call->condition != ALWAYS && direction == ENTRY && !strcmp(call->linux_name, "clone"))
		route->clone_flags = tap_field(extractor_tap(route->extractor), "args");
	route->lacks_memory = read && abi == ABI_COMPAT && direction == ENTRY;
	join(router, &router->raw[direction], route, abi);
	return 0;
}

static struct site compat_site(struct router *router, enum direction direction)
{
	return (struct site){ direction == ENTRY ? SITE_FUNCTION : SITE_RETURN,
			      .name = system_arch(router->system)->compat_dispatch };
}

static const char *compat_argument(struct router *router, int index)
{
	return arena_printf(&router->plan->arena, "+%d($arg1)",
			    system_arch(router->system)->compat_argument_offsets[index]);
}

static int add_compat_route(struct router *router, const struct enabled_probe *probe,
			    const struct call *call)
{
	enum direction direction = syscall_probe_of(probe->probe)->direction;
	struct binding binding = { .site = compat_site(router, direction), .cannot_carry = true };

	for (size_t slot = 0; direction == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] = compat_argument(router, call->order[slot] - '0');

	struct route *route = new_route(router, probe, call, &binding);

	if (!route)
		return -1;
	if (call->condition != ALWAYS && direction == ENTRY)
		route->clone_flags = capture_clone_flags(extractor_tap(route->extractor), call,
							 compat_argument(router, 0));
	join(router, &router->compat[direction], route, ABI_COMPAT);
	return 0;
}

/* Whether a hist on the call's own tracepoint leaves the other firings to the VM. */
static bool kernel_may_miss(const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		if (enabling->in_kernel && !enabling->kernel_sees_all)
			return true;
	return false;
}

static int route_call(struct router *router, const struct enabled_probe *probe,
		      const struct call *call)
{
	enum direction direction = syscall_probe_of(probe->probe)->direction;
	bool needs_own = probe_reads_memory(router->plan, probe) ||
			 (call->condition != ALWAYS && direction == ENTRY);
	bool is_raw = router->prefers_raw[direction] && !needs_own && runs_in_vm(probe);
	struct binding binding;

	if (!runs_in_vm(probe) && !kernel_may_miss(probe))
		return 0;
	if (call->condition != ALWAYS && direction == RETURN &&
	    tasks_follow(router->syscalls->context->tasks, router->plan, TASK_BASICS,
			 router->diag) < 0)
		return -1;
	if (runs_in_vm(probe) || !has_own_event(router, call, direction)) {
		if (!is_raw && syscall_bind_call(router->system, call, direction, &binding))
			add_own_route(router, probe, call, &binding);
		else if (call->numbers[ABI_NATIVE] != NO_NUMBER)
			add_raw_route(router, probe, call, ABI_NATIVE);
	}
	if (call->numbers[ABI_COMPAT] != NO_NUMBER && !diag_failed(router->diag)) {
		if (!is_raw && syscall_has_compat_probe(router->system) &&
		    (direction == ENTRY || system_arch(router->system)->dispatch_has_result))
			add_compat_route(router, probe, call);
		else
			add_raw_route(router, probe, call, ABI_COMPAT);
	}
	return diag_failed(router->diag) ? -1 : 0;
}

static const char *number_filter(struct plan *plan, const struct dispatcher *dispatcher)
{
	const struct arch *arch = dispatcher->renumbers_execs;
	STRBUF(filter);

	if (dispatcher->route_count > MOST_FILTERED_NUMBERS ||
	    dispatcher->routes[ABI_NATIVE][OTHER_NUMBERS])
		return NULL;
	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (dispatcher->routes[ABI_NATIVE][number] ||
		    dispatcher->routes[ABI_COMPAT][number] ||
		    (arch &&
		     (arch_is_exec(arch->abi, number) || arch_is_exec(arch->compat_abi, number))))
			strbuf_printf(&filter, "%sid==%d", filter.length ? "||" : "", number);
	return filter.length ? arena_strdup(&plan->arena, filter.bytes) : NULL;
}

static int open_raw_dispatcher(struct router *router, struct dispatcher *dispatcher)
{
	dispatcher->number = tap_field(dispatcher->tap, "id");
	dispatcher->tells_abis_apart = system_runs_32_bit_programs(router->system);
	if (dispatcher->tells_abis_apart && dispatcher == router->raw[RETURN] &&
	    system_arch(router->system)->exec_keeps_number)
		dispatcher->renumbers_execs = system_arch(router->system);
	if (dispatcher->tells_abis_apart &&
	    tasks_follow(dispatcher->tasks, router->plan, TASK_BITS, router->diag) < 0)
		return -1;
	tap_listen(dispatcher->tap,
		   (struct listener){ on_raw, dispatcher,
				      .filter = number_filter(router->plan, dispatcher),
				      .prefilter = dispatcher->wanted });
	return 0;
}

/* A kretprobe cannot see the number, so it is kept from the entry. */
static int open_compat_dispatchers(struct router *router)
{
	struct dispatcher *entries = router->compat[ENTRY], *returns = router->compat[RETURN];

	if (!entries) {
		struct tap *tap =
			plan_tap(router->plan, compat_site(router, ENTRY), NO_LOC, router->diag);

		if (!tap)
			return -1;
		entries = new_dispatcher(router, tap);
	}
	entries->number =
		tap_fetch(entries->tap, system_arch(router->system)->compat_number, "u32");
	entries->returns = returns;
	if (returns)
		prefilter_widen(&router->plan->arena, &entries->wanted, returns->wanted);

	/* Each return needs its entry, so only what holds of both can leave any out. */
	struct prefilter wanted = { .is_target_only = entries->wanted.is_target_only };

	tap_listen(entries->tap,
		   (struct listener){ on_compat_entry, entries, .prefilter = wanted });
	if (returns) {
		returns->calls = plan_table(router->plan, sizeof(struct compat_call));
		tap_listen(returns->tap,
			   (struct listener){ on_compat_return, returns, .prefilter = wanted });
	}
	return 0;
}

int syscall_plan(struct kernel_provider *provider, struct plan *plan,
		 const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct router router = { CONTAINER_OF(provider, struct syscall_provider, base),
				 plan->system, plan, late_paths_create(plan), .diag = diag };
	size_t in_vm[DIRECTIONS] = { 0 };

	for (size_t i = 0; i < count; i++) {
		in_vm[syscall_probe_of(probes[i]->probe)->direction] += runs_in_vm(probes[i]);
		router.counts_in_kernel |= kernel_may_miss(probes[i]);
	}
	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++)
		router.prefers_raw[direction] =
			syscall_prefers_raw(plan->system, direction, in_vm[direction]);
	for (size_t i = 0; i < count; i++)
		vec_each(call, &syscall_probe_of(probes[i]->probe)->function->calls)
			if (route_call(&router, probes[i], call) < 0)
				return -1;
	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++)
		if (router.raw[direction] &&
		    open_raw_dispatcher(&router, router.raw[direction]) < 0)
			return -1;
	return router.compat[ENTRY] || router.compat[RETURN] ? open_compat_dispatchers(&router) : 0;
}
