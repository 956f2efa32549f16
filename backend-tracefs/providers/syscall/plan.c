/* plan.c - puts a listener for each call of each syscall probe on the route that suits it. */
#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/providers/syscall/handlers.h"
#include "backend-tracefs/providers/syscall/listeners.h"
#include "backend-tracefs/providers/syscall/routes.h"
#include "dcore/base/text.h"

/* A function that several calls may pass. */
struct shared_function {
	struct site entry;
	enum abi abi;
	const struct fetch *number;
	struct dispatcher *dispatchers[DIRECTIONS];
};

struct planner {
	struct syscall_provider *syscalls;
	struct system *system;
	struct plan *plan;
	struct late_paths *late_paths;
	size_t probe_counts[DIRECTIONS]; /* of those that run in the VM */
	size_t apart_counts[DIRECTIONS];
	bool counts_in_kernel; /* on the calls' own tracepoints */
	struct dispatcher *raw[DIRECTIONS], *new_threads;
	struct dispatched_calls *dispatched;
	struct entered_calls *entered;
	VEC(struct shared_function) functions;
	struct diag *diag;
};

static enum direction direction_of(const struct enabled_probe *probe)
{
	return syscall_probe_of(probe->probe)->direction;
}

/* A filter needs the values in the record. */
static bool filters_well(const struct call_listener *listener)
{
	return listener->direction == RETURN ? !!listener->result
					     : !call_has_arguments_in_memory(listener->call);
}

/* `arguments` are those of an entry, in Linux's order. A return with no source is a success. */
static struct call_listener *new_listener(struct planner *planner,
					  const struct enabled_probe *probe,
					  const struct call *call, const struct binding *binding,
					  const struct fetch *const *arguments)
{
	struct extractor *extractor = extractor_plan(planner->plan, probe, binding, planner->diag);

	if (!extractor)
		return NULL;

	struct call_listener *listener = arena_new(&planner->plan->arena, struct call_listener);
	struct tap *tap = extractor_tap(extractor);
	struct detailed_call detailed = { planner->syscalls->context->tasks, planner->late_paths,
					  probe, call, .tap = tap };

	*listener = (struct call_listener){ planner->syscalls, extractor, call,
					    .direction = direction_of(probe) };
	listener->late_paths = planner->late_paths;
	listener->word_mask = scalar_narrow(UINT64_MAX, planner->system->kernel.word_size, false);
	if (listener->direction == RETURN && binding->sources[0])
		listener->result =
			tap_fetch(tap, tap->event ? syscall_result : AS(RESULT, SIGNED_WORD));
	if (filters_well(listener))
		listener->wanted = prefilter_of(planner->plan, probe, binding);
	if (!details_are_needed(planner->plan, probe, call))
		return listener;
	memcpy(detailed.arguments, arguments, sizeof(detailed.arguments));
	listener->details = details_plan(&detailed, planner->diag);
	return listener->details ? listener : NULL;
}

static struct call in_linux_order(const struct call *call)
{
	struct call plain = *call;

	plain.order = LINUX_ORDER;
	return plain;
}

/* Such an exec's return is a success that had no entry. A recording may lack the entries. */
static struct tap *entry_to_tell_execs(struct planner *planner, const struct call_need *need)
{
	struct binding entry;

	if (need->direction != RETURN || !syscall_returns_for_exec(planner->system, need->call) ||
	    !syscall_bind_call(planner->system, need->call, ENTRY, &entry))
		return NULL;
	return plan_tap(planner->plan, entry.site, NO_LOC, planner->diag);
}

/* True also if nothing is. */
static bool is_counted_in_kernel(struct planner *planner, const struct call *call,
				 enum direction direction)
{
	return !planner->counts_in_kernel ||
	       syscall_event_suits_hist(planner->system, call, direction);
}

/* C libraries look nearly every path up by these. It takes one more event, so others go without. */
static void expect_short_path(struct planner *planner, const struct call_need *need,
			      struct site site)
{
	if (!need->fetched_slots || need->direction != ENTRY ||
	    !(call_is(need->call, "openat") || call_is(need->call, "newfstatat") ||
	      call_is(need->call, "statx")))
		return;

	struct tap *tap = plan_tap(planner->plan, site, NO_LOC, planner->diag);

	if (tap)
		tap_expect_short_text(tap, "filename");
}

static void listen_at_own_event(struct planner *planner, const struct enabled_probe *probe,
				const struct call_need *need)
{
	struct call plain = in_linux_order(need->call);
	struct binding binding, fields;

	syscall_bind_call(planner->system, need->call, need->direction, &binding);
	syscall_bind_call(planner->system, &plain, need->direction, &fields);
	expect_short_path(planner, need, binding.site);

	struct call_listener *listener =
		new_listener(planner, probe, need->call, &binding, fields.sources);

	if (!listener)
		return;
	listener->is_missed = !is_counted_in_kernel(planner, need->call, need->direction);
	listener->path_slots = late_paths_watch(planner->late_paths, probe, need->call);
	listener_open(listener, entry_to_tell_execs(planner, need));
}

/* Whether a hist on the call's own tracepoint leaves the other firings to the VM. */
static bool kernel_may_miss(const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		if (enabling->in_kernel && !enabling->kernel_sees_all)
			return true;
	return false;
}

static void join(struct planner *planner, struct dispatcher **dispatcher,
		 struct call_listener *listener, enum abi abi)
{
	if (!*dispatcher)
		*dispatcher =
			dispatcher_create(planner->syscalls, extractor_tap(listener->extractor));
	listener->is_missed = abi == ABI_COMPAT ||
			      !is_counted_in_kernel(planner, listener->call, listener->direction);
	dispatcher_add(*dispatcher, listener, abi);
}

static void join_function(struct planner *planner, struct call_listener *listener, enum abi abi,
			  const struct fetch *number)
{
	struct shared_function wanted = { extractor_tap(listener->extractor)->site, abi,
					  .number = number };
	struct shared_function *function = NULL;

	wanted.entry.kind = SITE_FUNCTION;
	vec_each(known, &planner->functions)
		if (!strcmp(known->entry.name, wanted.entry.name))
			function = known;
	if (!function) {
		vec_push(&planner->functions, wanted);
		function = vec_last(&planner->functions);
	}
	join(planner, &function->dispatchers[listener->direction], listener, abi);
}

static struct call_listener *listen_at_raw_event(struct planner *planner,
						 const struct enabled_probe *probe,
						 const struct call_need *need, enum abi abi)
{
	const struct call *call = need->call;
	const struct event_format *event = syscall_raw_event(planner->system, need->direction);
	struct binding binding = {
		.site = TRACEPOINT(event->system, event->name),
		.cannot_carry = true,
	};
	const struct fetch *arguments[SYSCALL_ARGUMENTS];

	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		arguments[i] = fetch_keep(&planner->plan->arena, ELEMENT("args", i));
	for (size_t slot = 0; need->direction == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] = arguments[call->order[slot] - '0'];
	if (need->direction == RETURN)
		binding.sources[0] = binding.sources[1] = syscall_result;

	struct call_listener *listener = new_listener(planner, probe, call, &binding, arguments);

	if (!listener)
		return NULL;
	listener->may_lack_context = need->fetches;
	/* No fetch can name an element of the entry's array of arguments. */
	if (need->direction == ENTRY && need->fetched_slots &&
	    system_has(planner->system, FEATURE_CONTROL)) {
		listener->path_slots = late_paths_watch(planner->late_paths, probe, call);
		if (need->fetched_slots & ~listener->path_slots)
			listener->memory_obstacle =
				syscall_route_obstacle(planner->plan, abi, BY_HANDLER, need);
	}
	join(planner, &planner->raw[need->direction], listener, abi);
	return listener;
}

/* The caller's registers keep the arguments while the call runs. */
static const struct fetch *const *arguments_at_return(struct system *system,
						      const struct call *call)
{
	const char *holder = system_kept_register(system, KEPT_CALL);
	const struct fetch **sources =
		arena_array(&system->arena, const struct fetch *, SYSCALL_ARGUMENTS);

	if (!holder)
		return NULL;
	handler_arguments(system, call, REGISTER(holder), sources);
	return sources;
}

static void add_handler_listener(struct planner *planner, const struct enabled_probe *probe,
				 const struct call_need *need, enum call_results results)
{
	struct system *system = planner->system;
	struct binding binding = handler_binding(system, need->call, need->direction);
	struct call plain = in_linux_order(need->call);
	const struct fetch *arguments[SYSCALL_ARGUMENTS] = { 0 };

	handler_arguments(system, &plain, NULL, arguments);
	if (need->direction == RETURN && need->follows_saved)
		binding.entry_sources = arguments_at_return(system, need->call);

	struct call_listener *listener =
		new_listener(planner, probe, need->call, &binding, arguments);

	if (!listener)
		return;
	listener->results = results;
	listener->is_missed = !is_counted_in_kernel(planner, need->call, need->direction);
	listener->path_slots = late_paths_watch(planner->late_paths, probe, need->call);
	if (handler_is_shared(system, need->call))
		join_function(planner, listener, ABI_NATIVE, handler_number(system));
	else
		listener_open(listener, NULL);
}

/* The tracepoints have an execveat that succeeds return as execve. */
static void add_execveat_successes(struct planner *planner, const struct enabled_probe *probe,
				   struct call_need need)
{
	struct call *call = arena_copy(&planner->plan->arena, need.call, sizeof(*call));

	call->linux_name = call->kernel_name = "execveat";
	call->numbers[ABI_NATIVE] =
		arch_syscall_number(system_arch(planner->system)->abi, "execveat");
	call->handlers = arena_array(&planner->plan->arena, struct handlers, ABIS);
	need.call = call;
	if (!handler_obstacle(planner->system, call, ABI_NATIVE))
		add_handler_listener(planner, probe, &need, ONLY_ZERO);
}

/* A new thread returns from the call without having been in the handler. */
static void add_new_threads(struct planner *planner, const struct enabled_probe *probe,
			    const struct call_need *need)
{
	struct call_listener *listener =
		syscall_raw_event(planner->system, RETURN)
			? listen_at_raw_event(planner, probe, need, ABI_NATIVE)
			: NULL;

	if (listener)
		listener->results = ONLY_ZERO;
}

static bool makes_thread(const struct call *call)
{
	return text_ends_with(call->linux_name, "fork") ||
	       text_starts_with(call->linux_name, "clone");
}

/* A probe must fire for the same calls here as at the call's own tracepoint. */
static void listen_at_handler(struct planner *planner, const struct enabled_probe *probe,
			      const struct call_need *need)
{
	const struct call *call = need->call;
	bool is_return = need->direction == RETURN;

	add_handler_listener(planner, probe, need,
			     is_return && call_is(call, "execveat") ? NOT_ZERO : ANY_RESULT);
	if (!is_return || diag_failed(planner->diag))
		return;
	if (call_is(call, "execve"))
		add_execveat_successes(planner, probe, *need);
	else if (makes_thread(call))
		add_new_threads(planner, probe, need);
}

static void listen_at_compat_function(struct planner *planner, const struct enabled_probe *probe,
				      const struct call *call, struct site site,
				      const struct fetch *number)
{
	const uint16_t *offsets = system_arch(planner->system)->compat_argument_offsets;
	struct binding binding = { .site = site, .cannot_carry = true };
	const struct fetch *arguments[SYSCALL_ARGUMENTS];

	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		arguments[i] = fetch_keep(&planner->plan->arena, LOAD(ARG(1), offsets[i]));
	for (size_t slot = 0; direction_of(probe) == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] = arguments[call->order[slot] - '0'];
	if (direction_of(probe) == RETURN) {
		binding.site.kind = SITE_RETURN;
		binding.sources[0] = binding.sources[1] =
			fetch_keep(&planner->plan->arena, AS(RESULT, SIGNED_WORD));
	}

	struct call_listener *listener = new_listener(planner, probe, call, &binding, arguments);

	if (!listener)
		return;
	if (direction_of(probe) == RETURN && text_starts_with(call->linux_name, "execve"))
		listener->results = NOT_ZERO;
	listener->path_slots = late_paths_watch(planner->late_paths, probe, call);
	join_function(planner, listener, ABI_COMPAT, number);
}

static void listen_at_compat_handlers(struct planner *planner, const struct enabled_probe *probe,
				      const struct call *call)
{
	const struct handlers *handlers = handlers_find(planner->system, call, ABI_COMPAT);

	for (size_t i = 0; i < handlers->count && !diag_failed(planner->diag); i++)
		listen_at_compat_function(
			planner, probe, call,
			(struct site){ SITE_FUNCTION, .name = handlers->names[i] },
			handler_number(planner->system));
}

static void add_read(struct call_need *need, const struct enabled_probe *probe,
		     const struct origin *origin)
{
	if (origin->clause && !clause_is_on(origin->clause, probe))
		need->follows_saved = true;
	else if (origin->kind == ORIGIN_ARGUMENT && origin->slot < SYSCALL_ARGUMENTS)
		need->fetched_slots |= UINT64_C(1) << origin->slot;
	if (origin->kind != ORIGIN_SUM)
		return;
	add_read(need, probe, &origin->sum->base);
	if (origin->sum->index.source == INDEX_FETCHED)
		add_read(need, probe, &origin->sum->index.origin);
}

static bool follows_pointer(const struct call_need *need)
{
	return need->fetched_slots || need->follows_saved;
}

/* What the probe's clauses need of any of its calls. */
static struct call_need need_of_probe(struct planner *planner, const struct enabled_probe *probe)
{
	struct call_need need = { .direction = direction_of(probe),
				  .fetches = probe_reads_memory(planner->plan, probe),
				  .slots = probe_slots(planner->plan, probe),
				  .is_for_vm = true };

	need.probe_count = runs_in_vm(probe) ? planner->probe_counts[need.direction] : 0;
	vec_each(enabling, &probe->enablings) {
		const struct clause_needs *needs = plan_needs(planner->plan, enabling->clause);

		need.reads_task |= is_needed(needs->facts[FACT_CURTHREAD]);
		vec_each(read, &needs->reads)
			add_read(&need, probe, &(*read)->address);
	}
	/* With no eprobes, one kprobe beside the raw event has curthread for all:
	 * capture/iterator.h. */
	if (need.fetches &&
	    (follows_pointer(&need) || system_has(planner->system, FEATURE_EPROBE) ||
	     system_lacks(planner->system, FEATURE_CONTROL)))
		need.beyond_raw = "a clause reads memory";
	return need;
}

static struct call_need need_of_call(struct planner *planner, const struct enabled_probe *probe,
				     struct call_need need, const struct call *call)
{
	need.call = call;
	need.apart_count = planner->apart_counts[need.direction];
	if (details_are_in_memory(planner->plan, probe, call)) {
		need.beyond_raw = need.beyond_raw ?: "the call's flags are in memory";
		need.fetches = true;
	}
	return need;
}

static struct loc first_read(const struct plan *plan, const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		vec_each(read, &plan_needs(plan, enabling->clause)->reads)
			return (*read)->loc;
	return probe_loc(probe);
}

/*
 * A call that the raw event cannot serve in full may be one of many, and its errors are counted.
 * But if no call could be served, the program is refused.
 */
static int check_raw_suffices(struct plan *plan, const struct enabled_probe *probe,
			      const struct call_need *need, struct diag *diag)
{
	struct system *system = plan->system;

	if (!follows_pointer(need) || system_lacks(system, FEATURE_CONTROL))
		return 0;

	const char *by_event = syscall_route_obstacle(plan, ABI_NATIVE, BY_OWN_EVENT, need);
	const char *by_handlers = syscall_handlers_obstacle(plan, ABI_NATIVE, need);

	if (!by_handlers)
		return 0;
	if (!system_event(system, "syscalls", "sys_enter_read"))
		by_event = "the kernel has none (CONFIG_FTRACE_SYSCALLS)";
	else if (!syscall_event(system, need->call, need->direction))
		return 0;
	return diag_error(
		diag, first_read(plan, probe), NULL,
		"cannot copy memory at the event of %s: %s; nor by a kprobe on its handler: %s",
		need->call->linux_name, by_event, by_handlers);
}

void syscall_plan_bindings(struct plan *plan, const struct enabled_probe *probe,
			   binding_list *bindings, struct diag *diag)
{
	enum direction direction = direction_of(probe);

	vec_each(call, &syscall_probe_of(probe->probe)->function->calls) {
		struct call_need need = { call,
					  direction,
					  .beyond_raw = "a pointer is saved",
					  .fetches = true,
					  .fetched_slots = probe_slots(plan, probe),
					  .is_for_vm = true };
		int route = syscall_route(plan, ABI_NATIVE, &need);
		struct binding binding;

		if (route == BY_HANDLER)
			vec_push(bindings, handler_binding(plan->system, call, direction));
		else if (route != BY_OWN_EVENT && check_raw_suffices(plan, probe, &need, diag) < 0)
			return;
		else if (syscall_bind_call(plan->system, call, direction, &binding))
			vec_push(bindings, binding);
	}
}

/* A return from a signal handler is not the call's own, and the tracepoints have none. */
static bool never_returns(const struct call_need *need)
{
	return need->direction == RETURN && (text_ends_with(need->call->linux_name, "sigreturn") ||
					     text_starts_with(need->call->linux_name, "exit"));
}

static void listen_natively(struct planner *planner, const struct enabled_probe *probe,
			    const struct call_need *need, int route)
{
	if (route == BY_OWN_EVENT)
		listen_at_own_event(planner, probe, need);
	else if (route == BY_HANDLER && !never_returns(need))
		listen_at_handler(planner, probe, need);
	else if (need->call->numbers[ABI_NATIVE] != NO_NUMBER &&
		 check_raw_suffices(planner->plan, probe, need, planner->diag) == 0 &&
		 route != NO_ROUTE && route != BY_HANDLER)
		listen_at_raw_event(planner, probe, need, ABI_NATIVE);
}

/* At a site that the thread passes just before a return of 0 which has no event. */
static struct call_listener *new_success_listener(struct planner *planner,
						  const struct enabled_probe *probe,
						  const struct call *call, struct site site)
{
	static const struct fetch *const no_arguments[SYSCALL_ARGUMENTS];
	struct binding binding = { site_resolve(planner->system, site), .cannot_carry = true };
	struct call_listener *listener = new_listener(planner, probe, call, &binding, no_arguments);

	if (listener) {
		listener->is_missed = true;
		listener->may_lack_context = true;
	}
	return listener;
}

/*
 * An exec's own event goes by the program that it starts, and a probe on a function by the one that
 * it replaces. So where 32-bit calls come through functions, their successes are left out, and
 * whichever ones the native route lacks are added here.
 */
static void add_compat_execs(struct planner *planner, const struct enabled_probe *probe,
			     const struct call *call, int native_route)
{
	if (tasks_follow(planner->syscalls->context->tasks, planner->plan, TASK_BITS,
			 planner->diag) < 0)
		return;

	struct call_listener *listener = new_success_listener(
		planner, probe, call, TRACEPOINT("sched", "sched_process_exec"));

	if (!listener)
		return;
	listener->results = native_route == BY_HANDLER ? FROM_32_BITS : INTO_32_BITS;
	listener_open(listener, NULL);
}

/* For a new thread's return that has no event, or that passes no function that is probed. */
static void add_thread_starts(struct planner *planner, const struct enabled_probe *probe,
			      const struct call *call, enum abi abi)
{
	const char *obstacle = site_obstacle(planner->system, FUNCTION(schedule_tail), false);

	if (call->numbers[abi] == NO_NUMBER || diag_failed(planner->diag))
		return;
	route_note(planner->plan, "a new thread's return", "a kprobe where it starts", obstacle);

	struct call_listener *listener =
		obstacle ? NULL
			 : new_success_listener(planner, probe, call, FUNCTION(schedule_tail));

	if (!listener)
		return;
	join(planner, &planner->new_threads, listener, abi);
	listener->is_missed = true;
}

static void listen_to_compat(struct planner *planner, const struct enabled_probe *probe,
			     const struct call_need *need, int native_route)
{
	const struct arch *arch = system_arch(planner->system);
	int route = syscall_route(planner->plan, ABI_COMPAT, need);

	if (route == BY_SHARED_EVENT || route == BY_RAW_EVENT) {
		listen_at_raw_event(planner, probe, need, ABI_COMPAT);
		return;
	}
	if (route == NO_ROUTE || never_returns(need))
		return;
	if (route == BY_HANDLER)
		listen_at_compat_handlers(planner, probe, need->call);
	else
		listen_at_compat_function(
			planner, probe, need->call,
			site_resolve(planner->system, ENTRY_OF(arch->compat_dispatch)),
			arch->compat_number);
	if (need->direction != RETURN || diag_failed(planner->diag))
		return;
	if (call_is(need->call, "execve"))
		add_compat_execs(planner, probe, need->call, native_route);
	else if (makes_thread(need->call) && !arch->new_thread &&
		 tasks_follow(planner->syscalls->context->tasks, planner->plan, TASK_BASICS,
			      planner->diag) == 0)
		add_thread_starts(planner, probe, need->call, ABI_COMPAT);
}

static bool needs_listeners(const struct enabled_probe *probe)
{
	return runs_in_vm(probe) || kernel_may_miss(probe);
}

static int plan_call(struct planner *planner, const struct enabled_probe *probe,
		     const struct call_need *need)
{
	const struct arch *arch = system_arch(planner->system);
	const struct call *call = need->call;
	int route = BY_OWN_EVENT;

	if (runs_in_vm(probe) || !is_counted_in_kernel(planner, call, need->direction)) {
		route = syscall_route(planner->plan, ABI_NATIVE, need);
		listen_natively(planner, probe, need, route);
	}
	if (call->numbers[ABI_COMPAT] != NO_NUMBER && !diag_failed(planner->diag))
		listen_to_compat(planner, probe, need, route);
	if (arch && arch->new_thread && need->direction == RETURN && makes_thread(call))
		for (enum abi abi = ABI_NATIVE; abi < ABIS; abi++)
			add_thread_starts(planner, probe, call, abi);
	return diag_failed(planner->diag) ? -1 : 0;
}

/* Returns each probe's need, for the caller to free. */
static struct call_need *survey_probes(struct planner *planner,
				       const struct enabled_probe *const *probes, size_t count)
{
	struct call_need *needs = xcalloc(count, sizeof(*needs));

	for (size_t i = 0; i < count; i++) {
		planner->probe_counts[direction_of(probes[i])] += runs_in_vm(probes[i]);
		planner->counts_in_kernel |= kernel_may_miss(probes[i]);
	}
	for (size_t i = 0; i < count; i++) {
		needs[i] = need_of_probe(planner, probes[i]);
		planner->apart_counts[needs[i].direction] +=
			needs_listeners(probes[i]) &&
			syscall_route_obstacle(planner->plan, ABI_NATIVE, BY_SHARED_EVENT,
					       &needs[i]);
	}
	return needs;
}

static int open_function(struct planner *planner, const struct shared_function *function)
{
	struct tap *tap = plan_tap(planner->plan, function->entry, NO_LOC, planner->diag);

	if (!tap)
		return -1;
	if (!function->number && !planner->entered)
		planner->entered =
			entered_calls_create(planner->syscalls->context->tasks, planner->plan);
	dispatcher_open_function(
		function->dispatchers[ENTRY] ?: dispatcher_create(planner->syscalls, tap),
		function->dispatchers[RETURN], function->abi, function->number, planner->entered);
	return 0;
}

static int plan_probes(struct planner *planner, const struct enabled_probe *const *probes,
		       size_t count)
{
	autofree struct call_need *needs = survey_probes(planner, probes, count);

	for (size_t i = 0; i < count; i++) {
		vec_each(call, &syscall_probe_of(probes[i]->probe)->function->calls) {
			struct call_need need = need_of_call(planner, probes[i], needs[i], call);

			if (needs_listeners(probes[i]) && plan_call(planner, probes[i], &need) < 0)
				return -1;
		}
	}
	if (planner->new_threads)
		dispatcher_open_new_threads(planner->new_threads);
	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++)
		if (planner->raw[direction] &&
		    dispatcher_open_raw(planner->raw[direction], direction, &planner->dispatched,
					planner->diag) < 0)
			return -1;
	vec_each(function, &planner->functions)
		if (open_function(planner, function) < 0)
			return -1;
	return planner->entered ? entered_calls_open(planner->entered, planner->diag) : 0;
}

/* The syscall probes never read what newer kernels copy into a call's record, but sdt probes can.
 */
static bool wastes_user_data(struct plan *plan)
{
	const struct event_format *event =
		system_event(plan->system, "syscalls", "sys_enter_openat");

	vec_each(probe, &plan->program->probes)
		if (!strcmp((*probe)->probe->module, "syscalls"))
			return false;
	return event && event_field_find(event, "__filename_val");
}

int syscall_plan(struct kernel_provider *provider, struct plan *plan,
		 const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct planner planner = { CONTAINER_OF(provider, struct syscall_provider, base),
				   plan->system, plan, late_paths_create(plan), .diag = diag };
	int result = plan_probes(&planner, probes, count);

	plan->omits_user_data =
		count && system_has(plan->system, FEATURE_CONTROL) && wastes_user_data(plan);
	vec_free(&planner.functions);
	return result;
}
