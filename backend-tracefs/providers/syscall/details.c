#include "backend-tracefs/providers/syscall/details.h"

#include "backend-tracefs/capture/memory.h"
#include "backend-tracefs/capture/slot_account.h"
#include "dcore/base/text.h"

enum {
	HOW_ARGUMENT = 2,
	HOW_SIZE = 2 * sizeof(uint64_t) /* of its flags and its mode */
};

struct call_details {
	struct tasks *tasks;
	const struct call *call;
	enum direction direction;
	const struct capture *clone_flags;
	const struct memory_capture *how;
	bool is_read;	    /* a clause reads what is in `how` */
	bool can_wait;	    /* for the kernel to show it */
	bool sees_attempts; /* every clone that gets as far as trying to make something */
};

struct clone_attempts {
	struct tasks *tasks;
	const struct capture *flags;
};

static bool is_clone(const struct call *call)
{
	return text_starts_with(call->linux_name, "clone");
}

static bool is_entry(const struct enabled_probe *probe)
{
	return syscall_probe_of(probe->probe)->direction == ENTRY;
}

static bool reads_how(const struct plan *plan, const struct enabled_probe *probe,
		      const struct call *call)
{
	return call->is_classic && (probe_slots(plan, probe) & CLASSIC_HOW_SLOTS);
}

bool details_are_needed(const struct plan *plan, const struct enabled_probe *probe,
			const struct call *call)
{
	if (is_clone(call))
		return call->condition != ALWAYS || plan->is_recorded;
	return call_is(call, "openat2") && is_entry(probe) &&
	       (plan->is_recorded || reads_how(plan, probe, call));
}

bool details_are_in_memory(const struct plan *plan, const struct enabled_probe *probe,
			   const struct call *call)
{
	return is_entry(probe) && !call_is(call, "clone") && details_are_needed(plan, probe, call);
}

static bool can_follow(const struct tap *tap, const struct fetch *pointer)
{
	return pointer && pointer->op != FETCH_ELEMENT &&
	       (!tap->event || !site_field_obstacle(tap->plan->system, tap->site, pointer->name));
}

static void note_attempt(void *context, const struct hit *hit)
{
	const struct clone_attempts *attempts = context;
	struct task *task = task_find(&attempts->tasks->table, hit->tid);

	if (task)
		task_note_clone(task, clone_kind_of(hit_value(hit, attempts->flags)));
}

/* One that fails makes no task to tell by. The flags come first in struct kernel_clone_args. */
static bool watch_attempts(struct tasks *tasks, struct plan *plan)
{
	DIAG(ignored);
	struct tap *tap = plan_named_tap(plan, FUNCTION(kernel_clone), &ignored);

	if (!tap)
		return false;
	vec_each(listener, &tap->listeners)
		if (listener->hear == note_attempt)
			return true;

	struct clone_attempts attempts = { tasks, tap_fetch(tap, AS(LOAD(ARG(1), 0), U64)) };

	tap_listen(tap,
		   (struct listener){ note_attempt, .context = arena_copy(&plan->arena, &attempts,
									  sizeof(attempts)) });
	return true;
}

/* clone3's caller has just written its flags, so they can be read. */
static void plan_clone_entry(struct call_details *details, const struct detailed_call *wanted)
{
	const struct fetch *first = wanted->arguments[0];

	if (call_is(wanted->call, "clone"))
		details->clone_flags = tap_fetch(wanted->tap, first ?: FIELD("clone_flags"));
	else if (can_follow(wanted->tap, first))
		details->clone_flags = tap_fetch(wanted->tap, AS(USER_LOAD(first, 0), U64));
	else if (wanted->call->condition != ALWAYS)
		details->can_wait = late_paths_watch_for(wanted->late_paths, LATE_CLONE_KIND);
}

static void plan_how(struct call_details *details, const struct detailed_call *wanted)
{
	struct plan *plan = wanted->tap->plan;
	const struct fetch *pointer = wanted->arguments[HOW_ARGUMENT];

	details->is_read = reads_how(plan, wanted->probe, wanted->call);
	if (can_follow(wanted->tap, pointer))
		details->how = tap_read(
			wanted->tap,
			(struct place){ fetch_keep(&plan->arena, pointer), .space = SPACE_USER },
			HOW_SIZE, false);
	if (!wanted->call->is_classic)
		return;
	details->can_wait = late_paths_watch_for(wanted->late_paths, LATE_HOW);
	if (!details->can_wait)
		probe_takes_slots(plan, wanted->probe, CLASSIC_HOW_SLOTS);
}

struct call_details *details_plan(const struct detailed_call *wanted, struct diag *diag)
{
	struct plan *plan = wanted->tap->plan;
	struct call_details *details = arena_new(&plan->arena, struct call_details);

	*details =
		(struct call_details){ wanted->tasks, wanted->call,
				       .direction =
					       syscall_probe_of(wanted->probe->probe)->direction };
	if (!is_clone(wanted->call))
		plan_how(details, wanted);
	else if (details->direction == ENTRY)
		plan_clone_entry(details, wanted);
	else if (tasks_follow(wanted->tasks, plan, TASK_BASICS, diag) < 0)
		return NULL;
	else
		details->sees_attempts = watch_attempts(wanted->tasks, plan);
	return details;
}

void details_drop(struct run *run, const char *reason)
{
	run_count_drops(run, reason, 1);
	run_lose_firing(run, FTRACE_BUFFERS);
}

static enum clone_kind kind_at_entry(const struct call_details *details, const struct hit *hit,
				     struct task *task)
{
	if (!details->clone_flags)
		return CLONE_KIND_UNKNOWN;

	/* Among the raw tracepoint's arguments they come first. */
	struct event_field flags = details->clone_flags->field;

	if (flags.storage != FIELD_SCALAR)
		flags.size = flags.element_size;

	enum clone_kind kind = clone_kind_of(
		event_field_value(&flags, hit_part_of(hit, details->clone_flags)->data));

	if (task)
		task_note_clone(task, kind);
	return kind;
}

/*
 * The result is an id in the caller's own namespace, so it cannot be looked up. A call that fails
 * before it tries to make anything is no fork.
 */
static enum clone_kind kind_at_return(const struct call_details *details, const struct hit *hit,
				      struct task *task, int64_t result)
{
	if (task && !result)
		return !task->process || task->process->pid == task->tid ? MAKES_PROCESS
									 : MAKES_THREAD;
	if (task && task->clone_kind && !task->clone_return_time)
		task->clone_return_time = hit->timestamp;
	if (task && task->clone_kind && task->clone_return_time == hit->timestamp)
		return task->clone_kind;
	return result < 0 && (details->sees_attempts || !call_is(details->call, "clone"))
		       ? MAKES_THREAD
		       : MAKES_PROCESS;
}

static bool add_clone_kind(const struct call_details *details, const struct hit *hit,
			   struct firing *firing, uint64_t *awaited)
{
	struct task *task = task_find(&details->tasks->table, hit->tid);
	enum call_condition condition = details->call->condition;
	enum clone_kind wanted = condition == IF_FORKING ? MAKES_PROCESS : MAKES_THREAD;
	enum clone_kind kind = details->direction == ENTRY
				       ? kind_at_entry(details, hit, task)
				       : kind_at_return(details, hit, task, firing->slots[0]);

	firing->slots[SLOT_CLONE_KIND] = kind;
	if (condition == ALWAYS || kind)
		return condition == ALWAYS || kind == wanted;
	if (details->can_wait) {
		firing->slots[SLOT_CLONE_KIND] = wanted;
		*awaited |= LATE_CLONE_KIND;
		return true;
	}
	if (condition == IF_FORKING)
		details_drop(hit->run, UNKNOWN_CLONE);
	return condition != IF_FORKING;
}

static bool add_how(const struct call_details *details, const struct hit *hit,
		    struct firing *firing, uint64_t *awaited)
{
	int64_t *slots = &firing->slots[details->call->is_classic ? 1 : SLOT_HOW];
	struct snapshot how;
	bool is_known =
		details->how && hit_snapshot(hit, details->how, &how) && how.size == HOW_SIZE;

	firing->slots[SLOT_HAS_HOW] = is_known;
	if (is_known)
		memcpy(slots, how.bytes, HOW_SIZE);
	else
		memset(slots, 0, HOW_SIZE);
	if (!is_known && details->can_wait)
		*awaited |= LATE_HOW;
	if (is_known || details->can_wait || !details->is_read)
		return true;
	details_drop(hit->run, UNKNOWN_HOW);
	return false;
}

bool details_add(const struct call_details *details, const struct hit *hit, struct firing *firing,
		 uint64_t *awaited)
{
	return is_clone(details->call) ? add_clone_kind(details, hit, firing, awaited)
				       : add_how(details, hit, firing, awaited);
}
