/* proc.c - the proc provider: processes, threads and signals. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/stable.h"

/* The slot of what a hook needs besides the arguments. */
enum {
	EXTRA = 5,
	SIGNAL_IGNORED = 1,
	SIGNAL_WORDS = 3
};

struct proc_state {
	struct tasks *tasks;
	const struct capture *exit_status;
	int32_t signal_information[SIGNAL_WORDS]; /* D's struct __signal_information */
};

/* Where the thread's process is not known, nor is whether the probe fires: that is a drop. */
static const struct task *own_task(const struct stable_firing *event)
{
	const struct task *task = task_find(&event->context->tasks->table, event->hit->tid);

	if (task && task->process)
		return task;
	run_count_drops(event->hit->run, "it is not known which process a thread was in", 1);
	return NULL;
}

static bool makes_process(const struct stable_firing *event)
{
	return !(event->firing->slots[EXTRA] & CLONE_THREAD);
}

static bool is_first_thread(const struct stable_firing *event)
{
	const struct task *task = own_task(event);

	return task && task->process->pid == task->tid;
}

static bool exec_failed(const struct stable_firing *event)
{
	event->firing->slots[0] = -(int32_t)event->firing->slots[0];
	return event->firing->slots[0] > 0;
}

static bool is_last_thread(const struct stable_firing *event)
{
	const struct task *task = own_task(event);

	if (!task || task->process->live_threads)
		return false;
	if (WIFEXITED(task->exit_status))
		event->firing->slots[0] = CLD_EXITED;
	else
		event->firing->slots[0] = task->process->has_dumped_core ? CLD_DUMPED : CLD_KILLED;
	return true;
}

static bool is_ignored_or_not(const struct stable_firing *event)
{
	return (event->firing->slots[EXTRA] == SIGNAL_IGNORED) == event->row->detail;
}

static bool describe_signal(const struct stable_firing *event)
{
	int32_t *information = ((struct proc_state *)event->state)->signal_information;
	int64_t *slots = event->firing->slots;

	information[0] = slots[0];
	information[1] = slots[EXTRA];
	information[2] = slots[EXTRA + 1];
	slots[1] = extractor_add_memory(event->extractor, information,
					SIGNAL_WORDS * sizeof(*information), false);
	return true;
}

static const struct signature of_process = SIGNATURE(PROCESS_ARGUMENT(0));
static const struct signature of_thread = SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1));
static const struct signature of_path = SIGNATURE(PLAIN_ARGUMENT(0, "string"));
static const struct signature of_number = SIGNATURE(PLAIN_ARGUMENT(0, "int"));
static const struct signature of_sending =
	SIGNATURE(THREAD_ARGUMENT(0), PROCESS_ARGUMENT(1), PLAIN_ARGUMENT(2, "int"));
static const struct signature of_handling =
	SIGNATURE(PLAIN_ARGUMENT(0, "int"), PLAIN_ARGUMENT(1, "struct __signal_information *"),
		  PLAIN_ARGUMENT(2, "void *"));

static const struct stable_row rows[] = {
	{ "create",
	  TRACEPOINT("task", "task_newtask"),
	  { FIELD("pid"), [EXTRA] = FIELD("clone_flags") },
	  &of_process,
	  .adjust = makes_process },
	{ "lwp-create",
	  TRACEPOINT("task", "task_newtask"),
	  { FIELD("pid"), FIELD("pid") },
	  .signature = &of_thread },
	{ "start", FUNCTION(schedule_tail), .adjust = is_first_thread },
	{ "lwp-start", .site = FUNCTION(schedule_tail) },
	/*
	 * The name is the first member of struct filename. A copy can lose only an argument that
	 * is constant, unused or merely looked into, and the first two both vary and are passed on.
	 */
	{ "exec", FUNCTION(do_execveat_common), { LOAD(ARG(2), 0) }, &of_path, .suits_copy = true },
	{ "exec-success", .site = TRACEPOINT("sched", "sched_process_exec") },
	{ "exec-failure",
	  RETURN_FROM(do_execveat_common),
	  { RESULT },
	  &of_number,
	  .adjust = exec_failed },
	{ "lwp-exit", .site = TRACEPOINT("sched", "sched_process_exit") },
	{ "exit", TRACEPOINT("sched", "sched_process_exit"), .signature = &of_number,
	  .adjust = is_last_thread },
	{ "signal-send",
	  TRACEPOINT("signal", "signal_generate"),
	  { FIELD("pid"), FIELD("pid"), FIELD("sig"), [EXTRA] = FIELD("result") },
	  &of_sending,
	  is_ignored_or_not,
	  .detail = false },
	{ "signal-discard",
	  TRACEPOINT("signal", "signal_generate"),
	  { FIELD("pid"), FIELD("pid"), FIELD("sig"), [EXTRA] = FIELD("result") },
	  &of_sending,
	  is_ignored_or_not,
	  .detail = true },
	{ "signal-handle",
	  TRACEPOINT("signal", "signal_deliver"),
	  { FIELD("sig"), NULL, FIELD("sa_handler"), [EXTRA] = FIELD("errno"), FIELD("code") },
	  &of_handling,
	  .adjust = describe_signal },
	{ "signal-clear",
	  .refusal = "Linux has no event for it; trace syscall::rt_sigtimedwait:return" },
	{ "fault",
	  .refusal =
		  "Linux has no event for it; trace proc:::signal-send for SIGSEGV and its like" },
};

static void note_exit_status(void *context, const struct hit *hit)
{
	const struct proc_state *state = context;
	struct task *task = task_find(&state->tasks->table, hit->tid);

	if (!task || !task->process)
		return;
	task->exit_status = hit_value(hit, state->exit_status);
	/* Only the thread that wrote the core has the flag, and it need not be the last to go. */
	task->process->has_dumped_core |= WCOREDUMP(task->exit_status) != 0;
}

static int prepare(struct provider_context *context, void *opaque, struct plan *plan,
		   const struct enabled_probe *probe, struct diag *diag)
{
	struct proc_state *state = opaque;
	bool is_exit = !strcmp(probe->probe->name, "exit");

	if (!is_exit && strcmp(probe->probe->name, "start") != 0)
		return 0;
	if (tasks_follow(context->tasks, plan, TASK_BASICS, diag) < 0)
		return -1;
	if (!is_exit || !probe_takes_slots(plan, probe, UINT64_MAX))
		return 0;

	struct tap *tap = plan_named_tap(plan, FUNCTION(do_exit), diag);

	if (!tap)
		return -1;
	state->tasks = context->tasks;
	state->exit_status = tap_fetch(tap, AS(ARG(1), S32));
	tap_listen(tap, (struct listener){ note_exit_status, state, .keeps_table = true });
	return 0;
}

struct kernel_provider *proc_provider_create(struct provider_context *context)
{
	static const struct stable_table table = {
		"proc",
		rows,
		COUNT_OF(rows),
		.sees_tracer = true,
		.state_size = sizeof(struct proc_state),
		.prepare = prepare,
	};

	return stable_provider_create(context, &table);
}
