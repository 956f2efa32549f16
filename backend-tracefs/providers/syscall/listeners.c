#include "backend-tracefs/providers/syscall/listeners.h"

#include <sched.h>

#include "backend-tracefs/capture/iterator.h"

enum {
	MOST_FILTERED_NUMBERS = 64
};

struct dispatcher {
	struct tasks *tasks;
	struct tap *tap;
	const struct capture *number;
	struct call_listener *listeners[ABIS][SYSCALL_NUMBERS + 1];
	bool has_name[ABIS][SYSCALL_NUMBERS];
	bool has_told_of_memory[ABIS];
	size_t listener_count;
	struct prefilter wanted; /* by any listener */

	/* At a raw event. */
	bool tells_abis_apart;
	const struct arch *renumbers_execs; /* of the returns, where an exec keeps its number */

	/* At a function. */
	enum abi abi;
	struct dispatcher *returns; /* of the entries: where their numbers are needed next */
	struct table *calls;	    /* of the returns: by thread, the one that it is in */
};

struct call_under_way {
	uint32_t number;
	uint64_t gap_count; /* the run's, when it began */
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

	if (listener->results != ANY_RESULT && !result != (listener->results == ONLY_ZERO))
		return;
	if (listener->call->condition != ALWAYS && !meets_condition(listener, hit, result))
		return;
	if (listener->may_lack_context && lacks_context(extractor_tap(listener->extractor), hit))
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

static OUT_OF_LINE void tell_of_memory(struct dispatcher *dispatcher, enum abi abi,
				       const struct call_listener *listener,
				       struct printer *printer)
{
	autofree char *text = xasprintf(
		"what the arguments of %s point to is not copied, so reading it is an error: %s",
		abi == ABI_COMPAT ? "a 32-bit process's calls" : listener->call->linux_name,
		listener->memory_obstacle);

	dispatcher->has_told_of_memory[abi] = true;
	printer->notice(printer, text);
}

static ALWAYS_INLINE void follow_number(struct dispatcher *dispatcher, enum abi abi,
					uint64_t number, const struct hit *hit)
{
	if (number >= SYSCALL_NUMBERS || !dispatcher->has_name[abi][number])
		number = OTHER_NUMBERS;
	for (struct call_listener *listener = dispatcher->listeners[abi][number]; listener;
	     listener = listener->next) {
		if (listener->memory_obstacle && !dispatcher->has_told_of_memory[abi])
			tell_of_memory(dispatcher, abi, listener, hit->run->printer);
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

static void on_function_entry(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	uint32_t number = hit_value(hit, dispatcher->number);

	follow_number(dispatcher, dispatcher->abi, number, hit);
	if (dispatcher->returns)
		*(struct call_under_way *)table_insert(dispatcher->returns->calls, &hit->tid,
						       sizeof(hit->tid), NULL) =
			(struct call_under_way){ number, hit->run->gap_count };
}

static void on_function_return(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	struct call_under_way *call = table_find(dispatcher->calls, &hit->tid, sizeof(hit->tid));

	if (!call)
		return;
	if (run_pair_is_whole(hit->run, call->gap_count))
		follow_number(dispatcher, dispatcher->abi, call->number, hit);
	table_remove(dispatcher->calls, call);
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

void listener_open(struct call_listener *listener, struct tap *entry)
{
	if (entry) {
		listener->entered = plan_table(entry->plan, sizeof(char));
		tap_listen(entry, (struct listener){ note_entry, .context = listener });
	}
	tap_listen(extractor_tap(listener->extractor),
		   (struct listener){ entry ? follow_unless_exec : follow, listener,
				      .prefilter = listener->wanted });
}

struct dispatcher *dispatcher_create(struct syscall_provider *syscalls, struct tap *tap)
{
	struct dispatcher *dispatcher = arena_new(&tap->plan->arena, struct dispatcher);

	dispatcher->tasks = syscalls->context->tasks;
	dispatcher->tap = tap;
	dispatcher->wanted = NO_HITS;
	for (enum abi abi = ABI_NATIVE; abi < ABIS; abi++)
		syscall_named_numbers(syscalls, abi, dispatcher->has_name[abi]);
	return dispatcher;
}

void dispatcher_add(struct dispatcher *dispatcher, struct call_listener *listener, enum abi abi)
{
	struct call_listener **first = &dispatcher->listeners[abi][listener->call->numbers[abi]];

	prefilter_widen(&dispatcher->tap->plan->arena, &dispatcher->wanted, listener->wanted);
	listener->next = *first;
	*first = listener;
	dispatcher->listener_count++;
}

static const char *number_filter(const struct dispatcher *dispatcher)
{
	const struct arch *arch = dispatcher->renumbers_execs;
	STRBUF(filter);

	if (dispatcher->listener_count > MOST_FILTERED_NUMBERS ||
	    dispatcher->listeners[ABI_NATIVE][OTHER_NUMBERS] ||
	    dispatcher->listeners[ABI_COMPAT][OTHER_NUMBERS])
		return NULL;
	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (dispatcher->listeners[ABI_NATIVE][number] ||
		    dispatcher->listeners[ABI_COMPAT][number] ||
		    (arch &&
		     (arch_is_exec(arch->abi, number) || arch_is_exec(arch->compat_abi, number))))
			strbuf_printf(&filter, "%s%s==%d", filter.length ? "||" : "",
				      dispatcher->number->name, number);
	return filter.length ? arena_strdup(&dispatcher->tap->plan->arena, filter.bytes) : NULL;
}

int dispatcher_open_raw(struct dispatcher *dispatcher, enum direction direction, struct diag *diag)
{
	struct plan *plan = dispatcher->tap->plan;

	dispatcher->number = tap_field(dispatcher->tap, "id");
	dispatcher->tells_abis_apart = system_has(plan->system, FEATURE_COMPAT);
	if (dispatcher->tells_abis_apart && direction == RETURN &&
	    system_arch(plan->system)->exec_keeps_number)
		dispatcher->renumbers_execs = system_arch(plan->system);
	if (dispatcher->tells_abis_apart &&
	    tasks_follow(dispatcher->tasks, plan, TASK_BITS, diag) < 0)
		return -1;
	tap_listen(dispatcher->tap,
		   (struct listener){ on_raw, dispatcher, .filter = number_filter(dispatcher),
				      .prefilter = dispatcher->wanted });
	return 0;
}

/* A kretprobe cannot see the number, so it is kept from the entry. */
void dispatcher_open_function(struct dispatcher *entries, struct dispatcher *returns, enum abi abi,
			      const struct fetch *number)
{
	struct plan *plan = entries->tap->plan;

	entries->number = tap_fetch(entries->tap, AS(number, U32));
	entries->abi = abi;
	entries->returns = returns;
	if (returns)
		prefilter_widen(&plan->arena, &entries->wanted, returns->wanted);

	/* Each return needs its entry, so only what holds of both can leave any out. */
	struct prefilter wanted = { .is_target_only = entries->wanted.is_target_only };

	tap_listen(entries->tap,
		   (struct listener){ on_function_entry, entries,
				      .filter = returns ? NULL : number_filter(entries),
				      .prefilter = wanted });
	if (!returns)
		return;
	returns->abi = abi;
	returns->calls = plan_table(plan, sizeof(struct call_under_way));
	tap_listen(returns->tap,
		   (struct listener){ on_function_return, returns, .prefilter = wanted });
}
