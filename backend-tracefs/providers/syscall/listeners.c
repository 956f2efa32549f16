/* listeners.c - plans the taps of the syscall probes, and makes firings from their hits. */
#include <sched.h>

#include "backend-tracefs/providers/syscall/late_path.h"
#include "backend-tracefs/providers/syscall/routes.h"

enum {

	MOST_FILTERED_NUMBERS = 64
};

/* One call's way to one probe. */
struct call_listener {
	struct syscall_provider *syscalls;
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
	struct call_listener *next; /* for the same number */
};

/* A tap that all calls pass, with the listener for each number. */
struct dispatcher {
	struct tasks *tasks;
	struct tap *tap;
	const struct capture *number;
	struct call_listener *listeners[ABIS][SYSCALL_NUMBERS + 1];
	bool has_name[ABIS][SYSCALL_NUMBERS];
	bool tells_abis_apart, has_told_of_memory;
	const char *memory_obstacle;	    /* of the 32-bit calls that lack it */
	const struct arch *renumbers_execs; /* of the returns, where an exec keeps its number */
	size_t listener_count;
	struct prefilter wanted;    /* by any listener */
	struct dispatcher *returns; /* of the 32-bit entries: where their numbers are needed next */
	struct table *calls;	    /* of the 32-bit returns: by thread, the one that it is in */
};

struct compat_call {
	uint32_t number;
	uint64_t gap_count; /* the run's, when it began */
};

struct planner {
	struct syscall_provider *syscalls;
	struct system *system;
	struct plan *plan;
	struct late_paths *late_paths;
	size_t probe_counts[DIRECTIONS]; /* of those that run in the VM */
	bool counts_in_kernel;		 /* on the calls' own tracepoints */
	struct dispatcher *raw[DIRECTIONS], *compat[DIRECTIONS];
	struct diag *diag;
};

/* The result is an id in the caller's own namespace, so it cannot be looked up. */
static bool was_forking(const struct call_listener *listener, const struct hit *hit, int64_t result)
{
	const struct task *task = task_find(&listener->syscalls->context->tasks->table, hit->tid);

	if (result < 0 || !task)
		return true;
	return result ? !task->last_made_thread : !task->process || task->process->pid == task->tid;
}

static bool is_forking(const struct call_listener *listener, const struct hit *hit)
{
	if (!listener->clone_flags)
		return false;

	/* Among the raw tracepoint's arguments they come first. */
	struct event_field flags = listener->clone_flags->field;

	if (flags.storage != FIELD_SCALAR)
		flags.size = flags.element_size;
	return !(event_field_value(&flags, hit_part_of(hit, listener->clone_flags)->data) &
		 CLONE_THREAD);
}

static OUT_OF_LINE bool meets_condition(const struct call_listener *listener, const struct hit *hit,
					int64_t result)
{
	return (listener->direction == RETURN
			? was_forking(listener, hit, result)
			: is_forking(listener, hit)) == (listener->call->condition == IF_FORKING);
}

static ALWAYS_INLINE void follow(void *context, const struct hit *hit)
{
	const struct call_listener *listener = context;
	int64_t result = listener->result ? hit_value(hit, listener->result) : 0;

	if (listener->call->condition != ALWAYS && !meets_condition(listener, hit, result))
		return;

	struct firing *firing = extractor_firing(listener->extractor, hit);

	if (listener->direction == RETURN) {
		bool failed = result < 0 && result >= -LARGEST_ERRNO;

		firing->error = failed ? -result : 0;
		firing->slots[0] = firing->slots[1] = failed ? -1 : result;
	}
	firing->missed_by_kernel = listener->is_missed;
	late_paths_fire(listener->late_paths, hit->run, firing, listener->path_slots);
}

static OUT_OF_LINE void tell_of_memory(struct dispatcher *dispatcher, struct printer *printer)
{
	autofree char *text = xasprintf(
		"what the arguments of a 32-bit process's calls point to is not copied, so reading "
		"it is an error: %s",
		dispatcher->memory_obstacle);

	dispatcher->has_told_of_memory = true;
	printer->notice(printer, text);
}

static ALWAYS_INLINE void follow_number(struct dispatcher *dispatcher, enum abi abi,
					uint64_t number, const struct hit *hit)
{
	if (number >= SYSCALL_NUMBERS || !dispatcher->has_name[abi][number])
		number = OTHER_NUMBERS;
	for (struct call_listener *listener = dispatcher->listeners[abi][number]; listener;
	     listener = listener->next) {
		if (listener->lacks_memory && !dispatcher->has_told_of_memory)
			tell_of_memory(dispatcher, hit->run->printer);
		follow(listener, hit);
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
			(struct compat_call){ number, hit->run->gap_count };
}

static void on_compat_return(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	struct compat_call *call = table_find(dispatcher->calls, &hit->tid, sizeof(hit->tid));

	if (!call)
		return;
	if (run_pair_is_whole(hit->run, call->gap_count))
		follow_number(dispatcher, ABI_COMPAT, call->number, hit);
	table_remove(dispatcher->calls, call);
}

/* clone3 has its flags in memory. Its caller has just written them, so they can be read. */
static const struct capture *capture_clone_flags(struct tap *tap, const struct call *call,
						 const struct fetch *first_argument)
{
	bool is_indirect = !strcmp(call->linux_name, "clone3");

	return tap_fetch(tap, is_indirect ? AS(USER_LOAD(first_argument, 0), U64) : first_argument);
}

static struct call_listener *new_listener(struct planner *planner,
					  const struct enabled_probe *probe,
					  const struct call *call, const struct binding *binding)
{
	struct extractor *extractor = extractor_plan(planner->plan, probe, binding, planner->diag);

	if (!extractor)
		return NULL;

	struct call_listener *listener = arena_new(&planner->plan->arena, struct call_listener);
	struct tap *tap = extractor_tap(extractor);

	*listener =
		(struct call_listener){ planner->syscalls, extractor, call,
					.direction = syscall_probe_of(probe->probe)->direction };
	listener->late_paths = planner->late_paths;
	listener->wanted = prefilter_of(planner->plan, probe, binding);
	if (listener->direction == RETURN)
		listener->result = tap_fetch(tap, tap->event ? syscall_result : AS(RESULT, S64));
	return listener;
}

static void note_entry(void *context, const struct hit *hit)
{
	table_insert(((struct call_listener *)context)->entered, &hit->tid, sizeof(hit->tid), NULL);
}

static void follow_unless_exec(void *context, const struct hit *hit)
{
	const struct call_listener *listener = context;
	void *entry = table_find(listener->entered, &hit->tid, sizeof(hit->tid));

	if (entry)
		table_remove(listener->entered, entry);
	if (entry || hit_value(hit, listener->result))
		follow(context, hit);
}

/* Such an exec's return is a success that had no entry. A recording may lack the entries. */
static int follow_entries(struct planner *planner, struct call_listener *listener)
{
	struct binding entry;

	if (listener->direction != RETURN ||
	    !syscall_returns_for_exec(planner->system, listener->call) ||
	    !syscall_bind_call(planner->system, listener->call, ENTRY, &entry))
		return 0;

	struct tap *tap = plan_tap(planner->plan, entry.site, NO_LOC, planner->diag);

	if (!tap)
		return -1;
	listener->entered = plan_table(planner->plan, sizeof(char));
	tap_listen(tap, (struct listener){ note_entry, .context = listener });
	return 0;
}

static int add_own_listener(struct planner *planner, const struct enabled_probe *probe,
			    const struct call *call, const struct binding *binding)
{
	struct call_listener *listener = new_listener(planner, probe, call, binding);

	if (!listener || follow_entries(planner, listener) < 0)
		return -1;

	struct tap *tap = extractor_tap(listener->extractor);

	if (call->condition != ALWAYS && listener->direction == ENTRY)
		listener->clone_flags = capture_clone_flags(
			tap, call,
			FIELD(tap->event->field_count > 1 ? tap->event->fields[1].name
							  : "clone_flags"));
	listener->path_slots = late_paths_watch(planner->late_paths, probe, binding);
	tap_listen(tap, (struct listener){ listener->entered ? follow_unless_exec : follow,
					   listener, .prefilter = listener->wanted });
	return 0;
}

static struct dispatcher *new_dispatcher(struct planner *planner, struct tap *tap)
{
	struct dispatcher *dispatcher = arena_new(&planner->plan->arena, struct dispatcher);

	dispatcher->tasks = planner->syscalls->context->tasks;
	dispatcher->tap = tap;
	dispatcher->wanted = NO_HITS;
	for (enum abi abi = ABI_NATIVE; abi < ABIS; abi++)
		syscall_named_numbers(planner->syscalls, abi, dispatcher->has_name[abi]);
	return dispatcher;
}

static bool has_own_event(struct planner *planner, const struct call *call,
			  enum direction direction)
{
	return !planner->counts_in_kernel || syscall_event(planner->system, call, direction);
}

static void join(struct planner *planner, struct dispatcher **dispatcher,
		 struct call_listener *listener, enum abi abi)
{
	if (!*dispatcher)
		*dispatcher = new_dispatcher(planner, extractor_tap(listener->extractor));

	struct call_listener **first = &(*dispatcher)->listeners[abi][listener->call->numbers[abi]];

	listener->is_missed =
		abi == ABI_COMPAT || !has_own_event(planner, listener->call, listener->direction);
	prefilter_widen(&planner->plan->arena, &(*dispatcher)->wanted, listener->wanted);
	listener->next = *first;
	*first = listener;
	(*dispatcher)->listener_count++;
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
	if (system_lacks(system, FEATURE_CONTROL) ||
	    system_event(system, "syscalls", "sys_enter_read"))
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

static int add_raw_listener(struct planner *planner, const struct enabled_probe *probe,
			    const struct call *call, enum abi abi)
{

	enum direction direction = syscall_probe_of(probe->probe)->direction;
	const struct event_format *event = syscall_raw_event(planner->system, direction);
	const struct memory_read *read = read_needing_own_event(planner->plan, probe);

	if (read && check_own_events(planner->system, read->loc, planner->diag) < 0)
		return -1;

	struct binding binding = { .site = TRACEPOINT(event->system, event->name),
				   .cannot_carry = true };

	for (size_t slot = 0; direction == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] =
			fetch_keep(&planner->plan->arena, ELEMENT("args", call->order[slot] - '0'));
	if (direction == RETURN)
		binding.sources[0] = binding.sources[1] = syscall_result;

	struct call_listener *listener = new_listener(planner, probe, call, &binding);

	if (!listener)
		return -1;
	/* clone3's are in memory, out of reach here, so its entry keeps its Linux name. */
	if (call->condition != ALWAYS && direction == ENTRY && !strcmp(call->linux_name, "clone"))
		listener->clone_flags = tap_field(extractor_tap(listener->extractor), "args");
	listener->lacks_memory = read && abi == ABI_COMPAT && direction == ENTRY;
	join(planner, &planner->raw[direction], listener, abi);
	if (listener->lacks_memory)
		planner->raw[direction]->memory_obstacle =
			syscall_dispatcher_obstacle(planner->system, ENTRY);
	return 0;
}

static struct site compat_site(struct planner *planner, enum direction direction)
{
	enum kernel_function function = system_arch(planner->system)->compat_dispatch;

	return site_resolve(planner->system,
			    direction == ENTRY ? ENTRY_OF(function) : RETURN_OF(function));
}

static const struct fetch *compat_argument(struct planner *planner, int index)
{
	return fetch_keep(
		&planner->plan->arena,
		LOAD(ARG(1), system_arch(planner->system)->compat_argument_offsets[index]));
}

static int add_compat_listener(struct planner *planner, const struct enabled_probe *probe,
			       const struct call *call)
{
	enum direction direction = syscall_probe_of(probe->probe)->direction;
	struct binding binding = { .site = compat_site(planner, direction), .cannot_carry = true };

	for (size_t slot = 0; direction == ENTRY && call->order[slot]; slot++)
		binding.sources[slot] = compat_argument(planner, call->order[slot] - '0');

	struct call_listener *listener = new_listener(planner, probe, call, &binding);

	if (!listener)
		return -1;
	if (call->condition != ALWAYS && direction == ENTRY)
		listener->clone_flags = capture_clone_flags(extractor_tap(listener->extractor),
							    call, compat_argument(planner, 0));
	join(planner, &planner->compat[direction], listener, ABI_COMPAT);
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

static struct call_need need_of(struct planner *planner, const struct enabled_probe *probe,
				const struct call *call)
{
	enum direction direction = syscall_probe_of(probe->probe)->direction;
	struct call_need need = { call, direction,
				  .probe_count = runs_in_vm(probe)
							 ? planner->probe_counts[direction]
							 : 0 };

	if (probe_reads_memory(planner->plan, probe))
		need.beyond_raw = "a clause reads memory";
	else if (call->condition != ALWAYS && direction == ENTRY)
		need.beyond_raw = "the call's flags decide which probe fires";
	return need;
}

static void listen_natively(struct planner *planner, const struct enabled_probe *probe,
			    const struct call_need *need)
{
	int route = syscall_route(planner->plan, ABI_NATIVE, need);
	struct binding binding;

	if (route == BY_OWN_EVENT &&
	    syscall_bind_call(planner->system, need->call, need->direction, &binding))
		add_own_listener(planner, probe, need->call, &binding);
	else if (route != NO_ROUTE && need->call->numbers[ABI_NATIVE] != NO_NUMBER)
		add_raw_listener(planner, probe, need->call, ABI_NATIVE);
}

static void listen_to_compat(struct planner *planner, const struct enabled_probe *probe,
			     const struct call_need *need)
{
	int route = syscall_route(planner->plan, ABI_COMPAT, need);

	if (route == BY_OWN_EVENT)
		add_compat_listener(planner, probe, need->call);
	else if (route != NO_ROUTE)
		add_raw_listener(planner, probe, need->call, ABI_COMPAT);
}

static int plan_call(struct planner *planner, const struct enabled_probe *probe,
		     const struct call *call)
{
	struct call_need need = need_of(planner, probe, call);

	if (!runs_in_vm(probe) && !kernel_may_miss(probe))
		return 0;
	if (call->condition != ALWAYS && need.direction == RETURN &&
	    tasks_follow(planner->syscalls->context->tasks, planner->plan, TASK_BASICS,
			 planner->diag) < 0)
		return -1;
	if (runs_in_vm(probe) || !has_own_event(planner, call, need.direction))
		listen_natively(planner, probe, &need);
	if (call->numbers[ABI_COMPAT] != NO_NUMBER && !diag_failed(planner->diag))
		listen_to_compat(planner, probe, &need);
	return diag_failed(planner->diag) ? -1 : 0;
}

static const char *number_filter(struct plan *plan, const struct dispatcher *dispatcher)
{
	const struct arch *arch = dispatcher->renumbers_execs;
	STRBUF(filter);

	if (dispatcher->listener_count > MOST_FILTERED_NUMBERS ||
	    dispatcher->listeners[ABI_NATIVE][OTHER_NUMBERS])
		return NULL;
	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (dispatcher->listeners[ABI_NATIVE][number] ||
		    dispatcher->listeners[ABI_COMPAT][number] ||
		    (arch &&
		     (arch_is_exec(arch->abi, number) || arch_is_exec(arch->compat_abi, number))))
			strbuf_printf(&filter, "%sid==%d", filter.length ? "||" : "", number);
	return filter.length ? arena_strdup(&plan->arena, filter.bytes) : NULL;
}

static int open_raw_dispatcher(struct planner *planner, struct dispatcher *dispatcher)
{
	dispatcher->number = tap_field(dispatcher->tap, "id");
	dispatcher->tells_abis_apart = system_has(planner->system, FEATURE_COMPAT);
	if (dispatcher->tells_abis_apart && dispatcher == planner->raw[RETURN] &&
	    system_arch(planner->system)->exec_keeps_number)
		dispatcher->renumbers_execs = system_arch(planner->system);
	if (dispatcher->tells_abis_apart &&
	    tasks_follow(dispatcher->tasks, planner->plan, TASK_BITS, planner->diag) < 0)
		return -1;
	tap_listen(dispatcher->tap,
		   (struct listener){ on_raw, dispatcher,
				      .filter = number_filter(planner->plan, dispatcher),
				      .prefilter = dispatcher->wanted });
	return 0;
}

/* A kretprobe cannot see the number, so it is kept from the entry. */
static int open_compat_dispatchers(struct planner *planner)
{
	struct dispatcher *entries = planner->compat[ENTRY], *returns = planner->compat[RETURN];

	if (!entries) {
		struct tap *tap =
			plan_tap(planner->plan, compat_site(planner, ENTRY), NO_LOC, planner->diag);

		if (!tap)
			return -1;
		entries = new_dispatcher(planner, tap);
	}
	entries->number =
		tap_fetch(entries->tap, AS(system_arch(planner->system)->compat_number, U32));
	entries->returns = returns;
	if (returns)
		prefilter_widen(&planner->plan->arena, &entries->wanted, returns->wanted);

	/* Each return needs its entry, so only what holds of both can leave any out. */
	struct prefilter wanted = { .is_target_only = entries->wanted.is_target_only };

	tap_listen(entries->tap,
		   (struct listener){ on_compat_entry, entries, .prefilter = wanted });
	if (returns) {
		returns->calls = plan_table(planner->plan, sizeof(struct compat_call));
		tap_listen(returns->tap,
			   (struct listener){ on_compat_return, returns, .prefilter = wanted });
	}
	return 0;
}

int syscall_plan(struct kernel_provider *provider, struct plan *plan,
		 const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct planner planner = { CONTAINER_OF(provider, struct syscall_provider, base),
				   plan->system, plan, late_paths_create(plan), .diag = diag };

	for (size_t i = 0; i < count; i++) {
		planner.probe_counts[syscall_probe_of(probes[i]->probe)->direction] +=
			runs_in_vm(probes[i]);
		planner.counts_in_kernel |= kernel_may_miss(probes[i]);
	}

	for (size_t i = 0; i < count; i++)
		vec_each(call, &syscall_probe_of(probes[i]->probe)->function->calls)
			if (plan_call(&planner, probes[i], call) < 0)
				return -1;
	for (enum direction direction = ENTRY; direction < DIRECTIONS; direction++)
		if (planner.raw[direction] &&
		    open_raw_dispatcher(&planner, planner.raw[direction]) < 0)
			return -1;
	return planner.compat[ENTRY] || planner.compat[RETURN] ? open_compat_dispatchers(&planner)
							       : 0;
}
