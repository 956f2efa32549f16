#include "backend-tracefs/providers/syscall/listeners.h"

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
	struct call_listener *plain[SYSCALL_NUMBERS];  /* a native call's only one, if it is so */
	struct extractor *extractors[SYSCALL_NUMBERS]; /* of those, one load sooner */
	uint32_t number_offset;			       /* for hit_long(), or 0 */
	bool tells_abis_apart;
	enum direction direction;
	const struct capture *value;	     /* the arguments, or the result */
	struct dispatched_calls *dispatched; /* or NULL */
	const struct arch *renumbers_execs;  /* of the returns, where an exec keeps its number */

	/* Where new threads start, if their saved registers can be read. */
	const struct capture *status;

	/* At a function. */
	enum abi abi;
	struct entered_calls *entered; /* in place of `number` */
	struct dispatcher *returns;    /* of the entries: where their numbers are needed next */
	struct table *calls;	       /* of the returns: by thread, the one that it is in */
};

struct call_under_way {
	uint32_t number;
	uint64_t gap_count; /* the run's, when it began */
};

static bool has_wanted_result(const struct call_listener *listener, const struct hit *hit,
			      int64_t result)
{
	if (listener->results == ONLY_ZERO || listener->results == NOT_ZERO)
		return !result == (listener->results == ONLY_ZERO);

	const struct task *task = task_find(&listener->syscalls->context->tasks->table, hit->tid);

	return task && task->process &&
	       (listener->results == INTO_32_BITS ? task->process->bits == 32 : task->was_32_bits);
}

static ALWAYS_INLINE int64_t result_of(const struct call_listener *listener, const struct hit *hit)
{
	if (listener->result_offset)
		return hit_long(hit, listener->result_offset);
	return listener->result ? hit_value(hit, listener->result) : 0;
}

static ALWAYS_INLINE struct firing *make_firing(const struct call_listener *listener,
						struct extractor *extractor, const struct hit *hit)
{
	struct firing *firing = extractor_firing(extractor, hit);

	if (listener->direction == RETURN) {
		int64_t result = result_of(listener, hit);
		bool failed = result < 0 && result >= -LARGEST_ERRNO;

		firing->error = failed ? -result : 0;
		firing->slots[0] = firing->slots[1] =
			failed ? -1 : (int64_t)(result & listener->word_mask);
	}
	firing->missed_by_kernel = listener->is_missed;
	return firing;
}

static void follow(void *context, const struct hit *hit)
{
	const struct call_listener *listener = context;
	uint64_t awaited = listener->path_slots;

	if (listener->results != ANY_RESULT &&
	    !has_wanted_result(listener, hit, result_of(listener, hit)))
		return;
	if (listener->may_lack_context && lacks_context(extractor_tap(listener->extractor), hit))
		return;

	struct firing *firing = make_firing(listener, listener->extractor, hit);

	/* 64-bit code may leave anything in the upper halves, which the call ignores. */
	if (listener->is_compat && listener->direction == ENTRY)
		for (int slot = 0; slot < SYSCALL_ARGUMENTS; slot++)
			firing->slots[slot] &= UINT32_MAX;
	if (!listener->details || details_add(listener->details, hit, firing, &awaited))
		late_paths_fire(listener->late_paths, hit->run, firing, awaited);
}

/* Whether every hit is a firing just as it is. */
static bool is_plain(const struct call_listener *listener)
{
	return listener->results == ANY_RESULT && !listener->may_lack_context &&
	       !listener->is_compat && !listener->details && !listener->path_slots &&
	       !listener->memory_obstacle;
}

static void start_listener(void *context)
{
	struct call_listener *listener = context;

	listener->result_offset = listener->result ? capture_long_offset(listener->result) : 0;
}

static void tell_of_memory(struct dispatcher *dispatcher, enum abi abi,
			   const struct call_listener *listener, struct printer *printer)
{
	autofree char *text = xasprintf(
		"what the arguments of %s point to is not copied, so reading it is an error: %s",
		abi == ABI_COMPAT ? "a 32-bit process's calls" : listener->call->linux_name,
		listener->memory_obstacle);

	dispatcher->has_told_of_memory[abi] = true;
	printer->notice(printer, text);
}

static ALWAYS_INLINE struct call_listener *listeners_of(const struct dispatcher *dispatcher,
							enum abi abi, uint64_t number)
{
	bool has_name = number < SYSCALL_NUMBERS && dispatcher->has_name[abi][number];

	return dispatcher->listeners[abi][has_name ? number : OTHER_NUMBERS];
}

static void follow_number(struct dispatcher *dispatcher, enum abi abi, uint64_t number,
			  const struct hit *hit)
{
	for (struct call_listener *listener = listeners_of(dispatcher, abi, number); listener;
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

/* For a thread of a 64-bit process. */
static enum call_width width_of(const struct dispatcher *dispatcher, struct task *task,
				int64_t number, const struct hit *hit)
{
	bool is_return = dispatcher->direction == RETURN;

	if (task->int80.is_present &&
	    int80_take(task, number, is_return ? hit_value(hit, dispatcher->value) : 0))
		return NARROW_CALL;
	if (!dispatcher->dispatched)
		return AS_ITS_PROCESS;

	enum call_width width = dispatched_calls_find(
		dispatcher->dispatched, hit, dispatcher->direction, number, dispatcher->value);

	/* A thread that such a call makes returns from it, without having been dispatched. */
	if (is_return && task->is_new && task->compat_call.is_present &&
	    task->compat_call.number == number)
		width = NARROW_CALL;
	task->is_new = false;
	if (width == NARROW_CALL)
		task->compat_call = (struct announced_call){ !is_return, .number = number };
	return width;
}

static OUT_OF_LINE void follow_any_abi(struct dispatcher *dispatcher, const struct hit *hit,
				       int64_t number)
{
	enum abi abi = ABI_NATIVE;
	enum call_width width = AS_ITS_PROCESS;

	if (dispatcher->tells_abis_apart) {
		struct task *task = task_find(&dispatcher->tasks->table, hit->tid);
		const struct arch *arch = dispatcher->renumbers_execs;

		if (task && task->process && task->process->bits == 32)
			abi = ABI_COMPAT;
		else if (task)
			width = width_of(dispatcher, task, number, hit);
		if (width == NARROW_CALL)
			abi = ABI_COMPAT;
		if (arch && task && task->process && ends_change_of_abi(arch, task, number)) {
			abi = ABI_COMPAT;
			number = arch->compat_execve;
		}
	}
	/* A return from a signal handler has no number, and is not the call's own return. */
	if (width == UNKNOWN_WIDTH)
		details_drop(hit->run, "it is not known whether a call had 32 or 64 bits");
	else if (number != -1)
		follow_number(dispatcher, abi, number, hit);
}

static bool is_surely_native(const struct dispatcher *dispatcher, int32_t tid)
{
	const struct task *task = task_recall(&dispatcher->tasks->table, tid);

	return !dispatcher->tells_abis_apart ||
	       (task && !dispatcher->dispatched && !task->int80.is_present &&
		!(task->is_in_exec && dispatcher->renumbers_execs) &&
		!(task->process && task->process->bits == 32));
}

static void on_raw(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	uint64_t number = dispatcher->number_offset ? hit_long(hit, dispatcher->number_offset)
						    : hit_value(hit, dispatcher->number);
	struct call_listener *plain = number < SYSCALL_NUMBERS ? dispatcher->plain[number] : NULL;

	if (plain && is_surely_native(dispatcher, hit->tid))
		late_paths_fire(plain->late_paths, hit->run,
				make_firing(plain, dispatcher->extractors[number], hit), 0);
	else
		follow_any_abi(dispatcher, hit, (int64_t)number);
}

static void start_raw(void *context)
{
	struct dispatcher *dispatcher = context;

	dispatcher->number_offset = capture_long_offset(dispatcher->number);
	for (int number = 0; number < SYSCALL_NUMBERS; number++) {
		struct call_listener *listener = listeners_of(dispatcher, ABI_NATIVE, number);

		if (listener && !listener->next && is_plain(listener)) {
			start_listener(listener);
			dispatcher->plain[number] = listener;
			dispatcher->extractors[number] = listener->extractor;
		}
	}
}

static void on_new_thread(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	const struct arch *arch = system_arch(dispatcher->tasks->system);
	bool is_compat = hit_value(hit, dispatcher->status) & arch->new_thread->compat_status_bit;

	follow_number(dispatcher, is_compat ? ABI_COMPAT : ABI_NATIVE,
		      hit_value(hit, dispatcher->number), hit);
}

static void on_new_compat_thread(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	struct task *task = task_find(&dispatcher->tasks->table, hit->tid);

	if (!task || !task->compat_call.is_present)
		return;
	task->compat_call.is_present = false;
	follow_number(dispatcher, ABI_COMPAT, task->compat_call.number, hit);
}

/* A thread that the call makes will return from it too. */
static void note_compat_call(struct dispatcher *dispatcher, int32_t tid, struct announced_call call)
{
	struct task *task = task_find(&dispatcher->tasks->table, tid);

	if (task && dispatcher->abi == ABI_COMPAT)
		task->compat_call = call;
}

static bool is_awaited(const struct dispatcher *entries, uint32_t number)
{
	return listeners_of(entries, entries->abi, number) ||
	       (entries->returns && listeners_of(entries->returns, entries->abi, number));
}

static void on_function_entry(void *context, const struct hit *hit)
{
	struct dispatcher *dispatcher = context;
	uint32_t number = dispatcher->number ? hit_value(hit, dispatcher->number)
					     : entered_calls_find(dispatcher->entered, hit);

	if (!dispatcher->number) {
		if (number == (uint32_t)NO_NUMBER || !is_awaited(dispatcher, number))
			return;
		entered_calls_forget(dispatcher->entered, hit);
	}
	follow_number(dispatcher, dispatcher->abi, number, hit);
	if (!dispatcher->returns || !listeners_of(dispatcher->returns, dispatcher->abi, number))
		return;
	*(struct call_under_way *)table_insert(dispatcher->returns->calls, &hit->tid,
					       sizeof(hit->tid), NULL) =
		(struct call_under_way){ number, hit->run->gap_count };
	note_compat_call(dispatcher, hit->tid, (struct announced_call){ true, .number = number });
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
	note_compat_call(dispatcher, hit->tid, (struct announced_call){ 0 });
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
				      .prefilter = listener->wanted, .start = start_listener,
				      .hears_last =
					      listener->direction == RETURN && !listener->result });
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
	listener->is_compat = abi == ABI_COMPAT;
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

int dispatcher_open_raw(struct dispatcher *dispatcher, enum direction direction,
			struct dispatched_calls **dispatched, struct diag *diag)
{
	struct plan *plan = dispatcher->tap->plan;

	dispatcher->number = tap_field(dispatcher->tap, "id");
	dispatcher->tells_abis_apart = system_has(plan->system, FEATURE_COMPAT);
	if (dispatcher->tells_abis_apart && direction == RETURN &&
	    system_arch(plan->system)->exec_keeps_number)
		dispatcher->renumbers_execs = system_arch(plan->system);
	dispatcher->direction = direction;
	if (dispatcher->tells_abis_apart &&
	    (tasks_follow(dispatcher->tasks, plan, TASK_BITS, diag) < 0 ||
	     int80_watch(dispatcher->tasks, dispatcher->tap, direction, dispatched, diag) < 0))
		return -1;
	dispatcher->dispatched = *dispatched;
	if (direction == RETURN || *dispatched)
		dispatcher->value =
			tap_field(dispatcher->tap, direction == RETURN ? "ret" : "args");
	if (direction == RETURN && *dispatched &&
	    (dispatcher->wanted.filter || dispatcher->wanted.named_filter))
		dispatched_calls_want_results(*dispatched);
	tap_listen(dispatcher->tap,
		   (struct listener){ on_raw, dispatcher, .filter = number_filter(dispatcher),
				      .prefilter = dispatcher->wanted, .start = start_raw });
	return 0;
}

void dispatcher_open_new_threads(struct dispatcher *dispatcher)
{
	const struct new_thread *saved = system_arch(dispatcher->tap->plan->system)->new_thread;

	if (!saved) {
		tap_listen(dispatcher->tap,
			   (struct listener){ on_new_compat_thread, .context = dispatcher });
		return;
	}
	dispatcher->number = tap_fetch(dispatcher->tap, AS(saved->number, S32));
	dispatcher->status = tap_fetch(dispatcher->tap, AS(saved->status, U32));
	tap_listen(dispatcher->tap, (struct listener){ on_new_thread, dispatcher,
						       .filter = number_filter(dispatcher) });
}

/* A kretprobe cannot see the number, so it is kept from the entry. */
void dispatcher_open_function(struct dispatcher *entries, struct dispatcher *returns, enum abi abi,
			      const struct fetch *number, struct entered_calls *entered)
{
	struct plan *plan = entries->tap->plan;

	entries->number = number ? tap_fetch(entries->tap, AS(number, U32)) : NULL;
	entries->entered = entered;
	entries->abi = abi;
	entries->returns = returns;
	for (int each = 0; !number && each < SYSCALL_NUMBERS; each++)
		if (is_awaited(entries, each))
			entered_calls_add(entered, each);
	if (returns)
		prefilter_widen(&plan->arena, &entries->wanted, returns->wanted);

	/* Each return needs its entry, so only what holds of both can leave any out. */
	struct prefilter wanted = { .is_target_only = entries->wanted.is_target_only };

	tap_listen(entries->tap,
		   (struct listener){ on_function_entry, entries,
				      .filter = returns || !number ? NULL : number_filter(entries),
				      .prefilter = wanted });
	if (!returns)
		return;
	returns->abi = abi;
	returns->calls = plan_table(plan, sizeof(struct call_under_way));
	tap_listen(returns->tap,
		   (struct listener){ on_function_return, returns, .prefilter = wanted });
}
