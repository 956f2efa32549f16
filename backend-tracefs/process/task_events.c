/* task_events.c - the events that change the task table. */
#include <sched.h>
#include <sys/param.h>

#include "backend-tracefs/capture/byte_range.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/process/renames.h"
#include "backend-tracefs/task/procfs.h"

enum {
	MOST_CAPTURES = 4,
	DEEPEST_NAMESPACE = 4
};

struct subscription {
	struct tasks *tasks;
	const struct capture *captures[MOST_CAPTURES];
	const struct byte_range *arguments;
	const struct capture *own_ids[DEEPEST_NAMESPACE + 1]; /* by level */
};

static int64_t captured(const struct subscription *subscription, const struct hit *hit, int which)
{
	return hit_value(hit, subscription->captures[which]);
}

static struct task *find(const struct subscription *subscription, int32_t tid)
{
	return task_find(&subscription->tasks->table, tid);
}

static void rename_task(const struct subscription *subscription, struct task *task,
			const struct hit *hit, int which)
{
	char name[TASK_NAME_SIZE];

	if (hit_text(hit, subscription->captures[which], name, sizeof(name)))
		task_set_name(task, name);
}

/* It has no arguments, so its name stands for them. */
static bool is_kernel_thread(const struct task *task)
{
	const struct process *process = task ? task->process : NULL;

	return process && process->arguments && !process->argument_count &&
	       !strcmp(process->arguments, task->name);
}

static void use_name_as_arguments(struct task *task)
{
	process_set_arguments(task->process, task->name, strlen(task->name));
}

static void fork_process(struct task_table *table, struct task *child, const struct process *parent,
			 uint64_t flags)
{
	struct process *process = task_start_process(table, child, child->tid);

	if (!parent)
		return;
	process_set_parent(table, process, flags & CLONE_PARENT ? parent->ppid : parent->pid);
	process->bits = parent->bits;
	process->arguments = parent->arguments ? xstrdup(parent->arguments) : NULL;
	process->argument_count = parent->argument_count;
}

/* pid, comm, and clone_flags if the event has them. */
static void on_new_task(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	int32_t tid = captured(subscription, hit, 0);
	struct task *child = find(subscription, tid);

	if (tid == hit->tid || tid <= 0 || (child && child->seeded_at > hit->timestamp))
		return;
	run_move_thread(hit->run, tid, 0);
	child = task_add(&subscription->tasks->table, tid);
	rename_task(subscription, child, hit, 1);
	if (!subscription->captures[2])
		return;

	uint64_t flags = captured(subscription, hit, 2);
	struct task *parent = find(subscription, hit->tid);
	struct process *process = parent ? parent->process : NULL;

	if (parent) {
		child->credentials = parent->credentials;
		child->compat_call = parent->compat_call;
		child->is_new = true;
		task_note_clone(parent, clone_kind_of(flags));
	}
	if (!(flags & CLONE_THREAD))
		fork_process(&subscription->tasks->table, child, process, flags);
	else if (process)
		task_join_process(child, process);
	if (is_kernel_thread(parent) && !(flags & CLONE_THREAD))
		use_name_as_arguments(child);
}

static int32_t subject_of_rename(const struct subscription *subscription, const struct hit *hit)
{
	char old_name[TASK_NAME_SIZE];

	if (subscription->captures[1])
		return captured(subscription, hit, 1);
	hit_text(hit, subscription->captures[2], old_name, sizeof(old_name));
	return renamed_thread(subscription->tasks, hit->tid, old_name);
}

/* newcomm, pid if the event has it, and oldcomm. */
static void on_rename(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	int32_t tid = subject_of_rename(subscription, hit);
	struct task *task = find(subscription, tid);
	bool follows_name = is_kernel_thread(task);

	if (tid == UNKNOWN_ID)
		return;
	rename_task(subscription, task ? task : task_add(&subscription->tasks->table, tid), hit, 0);
	if (follows_name)
		use_name_as_arguments(task);
}

/* old_pid. A later thread that calls exec swaps ids with the first, which has exited. */
static void on_exec(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	int32_t old_tid = captured(subscription, hit, 0);
	struct task *task = find(subscription, hit->tid), *old = find(subscription, old_tid);

	if (old_tid != hit->tid)
		run_move_thread(hit->run, old_tid, hit->tid);
	if (!task)
		task = task_add(&subscription->tasks->table, hit->tid);
	if (!task->process)
		task_start_process(&subscription->tasks->table, task, hit->tid);
	if (old && old != task) {
		task_mark_exited(old);
		task->cgroup = old->cgroup;
	}
	task->has_exited = false;
	task->process->live_threads = 1;
	task->was_32_bits = task->process->bits == 32;
	task->process->bits = task->is_starting_32_bits ? 32 : 0;
	task->is_starting_32_bits = false;
	task->is_in_exec = true;
}

/* For a recording with no task_rename: filename, whose last part becomes the name. */
static void on_exec_name(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *task = find(subscription, hit->tid);
	char path[PATH_MAX];

	if (task && hit_text(hit, subscription->captures[0], path, sizeof(path)))
		task_set_name(task, basename(path));
}

/* For the same: the thread that is switched to, and its name. */
static void on_switch_name(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;

	for (int which = 0; which < MOST_CAPTURES; which += 2) {
		int32_t tid = captured(subscription, hit, which);
		struct task *task = find(subscription, tid);

		if (tid)
			rename_task(subscription,
				    task ? task : task_add(&subscription->tasks->table, tid), hit,
				    which + 1);
	}
}

static void on_exit_thread(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;

	/* Even one that is not in the table may have variables to free. */
	task_mark_exited(find(subscription, hit->tid)
				 ?: task_add(&subscription->tasks->table, hit->tid));
}

/* pid. A thread still runs for a moment after its exit event, but not after this one. */
static void on_free(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	int32_t tid = captured(subscription, hit, 0);
	struct task *task = find(subscription, tid);

	if (task && task->has_exited) {
		run_move_thread(hit->run, tid, 0);
		task_remove(&subscription->tasks->table, task);
	}
}

static void on_credentials(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *task = find(subscription, hit->tid);

	if (task)
		task->credentials = (struct credentials){ captured(subscription, hit, 0),
							  captured(subscription, hit, 1),
							  captured(subscription, hit, 2),
							  captured(subscription, hit, 3), true };
}

/* The size of that many strings, or more than `size` if they do not end within it. */
static size_t size_of_strings(const uint8_t *bytes, size_t size, int64_t count)
{
	size_t length = 0;

	while (count > 0 && length < size)
		count -= !bytes[length++];
	return count > 0 ? size + 2 : length;
}

/* The count of the arguments. */
static void on_arguments(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *task = find(subscription, hit->tid);
	int64_t count = captured(subscription, hit, 0);
	const uint8_t *words = hit_range(hit, subscription->arguments);

	if (!task || !task->process)
		return;
	process_set_arguments(task->process, (const char *)words,
			      size_of_strings(words, LONGEST_ARGUMENTS + 1, count));
	task->process->argument_count = count;
}

/* The level of the new thread's pid namespace. */
static void on_own_ids(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	struct task *task = find(subscription, hit_value(hit, subscription->own_ids[0]));
	int64_t level = captured(subscription, hit, 0);

	if (task && task->process && task->process->pid == task->tid && level <= DEEPEST_NAMESPACE)
		task->process->own_pid = hit_value(hit, subscription->own_ids[level]);
}

static void on_32_bit_start(void *context, const struct hit *hit)
{
	struct task *task = find(context, hit->tid);

	if (task)
		task->is_starting_32_bits = true;
}

/* high_limit. An exec's last search is for room for the vDSO, in the new program's space. */
static void on_room_search(void *context, const struct hit *hit)
{
	struct task *task = find(context, hit->tid);

	if (task)
		task->is_starting_32_bits = (uint64_t)captured(context, hit, 0) <= UINT32_MAX;
}

/* id. The kernel ends an exec with the number that execve has for the new program. */
static OUT_OF_LINE void on_exec_return(const struct subscription *subscription,
				       const struct hit *hit)
{
	struct task *task = find(subscription, hit->tid);

	if (!task || !task->is_in_exec)
		return;

	const struct arch *arch = system_arch(subscription->tasks->system);
	int64_t number = captured(subscription, hit, 0);

	task->is_in_exec = false;
	if (number == arch->compat_execve)
		task->process->bits = 32;
	else if (!task->process->bits && number == arch_syscall_number(arch->abi, "execve"))
		task->process->bits = 64;
}

/* A recording has the return of every call. */
static void on_return(void *context, const struct hit *hit)
{
	const struct subscription *subscription = context;
	const struct task *task = task_recall(&subscription->tasks->table, hit->tid);

	if (!task || task->is_in_exec)
		on_exec_return(subscription, hit);
}

struct tracepoint_row {
	const char *system, *name;
	void (*hear)(void *context, const struct hit *hit);
	const char *fields[MOST_CAPTURES]; /* one that starts with ? may be absent */
	const char *better; /* an event of the task system that makes this row needless */
	bool precedes_change;
	bool restores_names; /* that a recording's renames leave in doubt, despite `better` */
};

static const struct tracepoint_row basic_events[] = {
	{ "task", "task_newtask", on_new_task, .fields = { "pid", "comm", "clone_flags" } },
	{ "task", "task_rename", on_rename, .fields = { "newcomm", "?pid", "oldcomm" },
	  .precedes_change = true },
	{ "sched", "sched_process_exec", on_exec, .fields = { "old_pid" } },
	{ "sched", "sched_process_exit", .hear = on_exit_thread },
	{ "sched", "sched_process_free", on_free, .fields = { "pid" } },
	{ "sched",
	  "sched_process_fork",
	  on_new_task,
	  { "child_pid", "child_comm" },
	  .better = "task_newtask" },
	{ "sched", "sched_process_exec", on_exec_name, { "filename" }, .better = "task_rename" },
	{ "sched",
	  "sched_switch",
	  on_switch_name,
	  { "prev_pid", "prev_comm", "next_pid", "next_comm" },
	  .better = "task_rename",
	  .restores_names = true },
};

static struct subscription *listen_at(struct tasks *tasks, struct tap *tap,
				      struct listener listener)
{
	struct subscription *subscription = arena_new(&tap->plan->arena, struct subscription);

	*subscription = (struct subscription){ .tasks = tasks };
	listener.context = subscription;
	tap_listen(tap, listener);
	return subscription;
}

static bool has_fields(const struct event_format *event, const struct tracepoint_row *row)
{
	for (int i = 0; event && i < MOST_CAPTURES && row->fields[i]; i++)
		if (*row->fields[i] != '?' && !event_field_find(event, row->fields[i]))
			return false;
	return event;
}

static bool renames_lack_pid(struct system *system)
{
	const struct event_format *event = system_event(system, "task", "task_rename");

	return event && !event_field_find(event, "pid");
}

static bool is_needless(struct system *system, const struct tracepoint_row *row)
{
	if (row->restores_names && system_lacks(system, FEATURE_CONTROL) &&
	    renames_lack_pid(system))
		return false;
	return row->better && system_event(system, "task", row->better);
}

/* A recording gives whichever of the events it holds. */
static int plan_row(struct tasks *tasks, struct plan *plan, const struct tracepoint_row *row,
		    struct diag *diag)
{
	if (is_needless(plan->system, row))
		return 0;
	if (system_lacks(plan->system, FEATURE_CONTROL) &&
	    !has_fields(system_event(plan->system, row->system, row->name), row))
		return 0;

	struct tap *tap = plan_tap(plan, TRACEPOINT(row->system, row->name), NO_LOC, diag);

	if (!tap)
		return -1;

	struct subscription *subscription =
		listen_at(tasks, tap,
			  (struct listener){ row->hear, .keeps_table = true,
					     .hears_last = row->precedes_change });

	for (int i = 0; i < MOST_CAPTURES && row->fields[i]; i++) {
		const char *name = row->fields[i] + (*row->fields[i] == '?');

		if (name == row->fields[i] || event_field_find(tap->event, name))
			subscription->captures[i] = tap_field(tap, name);
	}
	return 0;
}

static int plan_credentials(struct tasks *tasks, struct plan *plan, struct diag *diag)
{
	const struct fetch *const ids[] = { MEMBER(ARG(1), cred, uid), MEMBER(ARG(1), cred, euid),
					    MEMBER(ARG(1), cred, gid), MEMBER(ARG(1), cred, egid) };
	struct tap *tap = plan_named_tap(plan, FUNCTION(commit_creds), diag);

	if (!tap)
		return -1;

	struct subscription *subscription =
		listen_at(tasks, tap, (struct listener){ on_credentials, .keeps_table = true });

	for (size_t i = 0; i < COUNT_OF(ids); i++)
		subscription->captures[i] = tap_fetch(tap, ids[i]);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

/* The arguments are copied inside the exec, so it does not matter how soon the process ends. */
static int plan_arguments(struct tasks *tasks, struct plan *plan, struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, FUNCTION(setup_new_exec), diag);
	struct place start = { MEMBER(ARG(1), linux_binprm, p), .space = SPACE_USER };

	if (!tap)
		return -1;

	struct subscription *subscription =
		listen_at(tasks, tap, (struct listener){ on_arguments, .keeps_table = true });

	subscription->captures[0] = tap_fetch(tap, MEMBER(ARG(1), linux_binprm, argc));
	subscription->arguments = tap_fetch_bytes(tap, start, LONGEST_ARGUMENTS + 1);
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

/* Otherwise /proc is asked, while the process lives. */
static int plan_own_pids(struct tasks *tasks, struct plan *plan, struct diag *diag)
{
	const struct fetch *ids = MEMBER(ARG(1), task_struct, thread_pid);
	int64_t id_size = 2 * (int64_t)plan->system->kernel.word_size; /* with its namespace */

	if (!system_member(plan->system, MEMBER_task_struct_thread_pid) ||
	    site_obstacle(plan->system, FUNCTION(wake_up_new_task), true))
		return 0;

	struct tap *tap = plan_named_tap(plan, FUNCTION(wake_up_new_task), diag);

	if (!tap)
		return -1;

	struct subscription *subscription =
		listen_at(tasks, tap, (struct listener){ on_own_ids, .keeps_table = true });

	subscription->captures[0] = tap_fetch(tap, MEMBER(ids, pid, level));
	for (int level = 0; level <= DEEPEST_NAMESPACE; level++)
		subscription->own_ids[level] =
			tap_fetch(tap, AS(MEMBER_BYTE(ids, pid, numbers, level * id_size), S32));
	return tap->refusal ? diag_fail(diag, "%s", tap->refusal) : 0;
}

enum bits_route {
	BY_COMPAT_START,
	BY_ROOM_SEARCH,
	BY_EXEC_RETURN
};

static const char *compat_start_obstacle(struct plan *plan, const void *arch)
{
	return site_obstacle(plan->system, ENTRY_OF(((const struct arch *)arch)->compat_exec),
			     true);
}

static const char *room_search_obstacle(UNUSED struct plan *plan, const void *arch)
{
	return ((const struct arch *)arch)->exec_keeps_number
		       ? NULL
		       : "an exec's return tells the same on this processor";
}

static const char *exec_return_obstacle(struct plan *plan, UNUSED const void *arch)
{
	return site_obstacle(plan->system, TRACEPOINT("raw_syscalls", "sys_exit"), false);
}

static const struct route bits_routes[] = {
	[BY_COMPAT_START] = { "a kprobe where a 32-bit program starts", compat_start_obstacle },
	[BY_ROOM_SEARCH] = { "the search for room for its vDSO", room_search_obstacle },
	[BY_EXEC_RETURN] = { "the number under which its exec returns", exec_return_obstacle },
};

static int follow_compat_starts(struct tasks *tasks, struct plan *plan, const struct arch *arch,
				struct diag *diag)
{
	struct tap *tap = plan_named_tap(plan, ENTRY_OF(arch->compat_exec), diag);

	if (tap)
		listen_at(tasks, tap, (struct listener){ on_32_bit_start, .keeps_table = true });
	return tap ? 0 : -1;
}

static int follow_exec_returns(struct tasks *tasks, struct plan *plan, const struct arch *arch,
			       struct diag *diag)
{
	struct tap *tap = plan_tap(plan, TRACEPOINT("raw_syscalls", "sys_exit"), NO_LOC, diag);
	const char *filter = arena_printf(&plan->arena, "id==%d||id==%d", arch->compat_execve,
					  arch_syscall_number(arch->abi, "execve"));

	if (!tap)
		return -1;
	listen_at(tasks, tap, (struct listener){ on_return, .filter = filter })->captures[0] =
		tap_field(tap, "id");
	return 0;
}

static int plan_bits(struct tasks *tasks, struct plan *plan, struct diag *diag)
{
	static const struct route_list routes = { "a process's word size", bits_routes,
						  COUNT_OF(bits_routes) };
	static const struct tracepoint_row room_search = { "mmap", "vm_unmapped_area",
							   on_room_search,
							   .fields = { "high_limit" } };
	const struct arch *arch = system_arch(plan->system);

	switch (system_has(plan->system, FEATURE_COMPAT) ? route_choose(plan, &routes, arch)
							 : NO_ROUTE) {
	case BY_COMPAT_START:
		return follow_compat_starts(tasks, plan, arch, diag);
	case BY_ROOM_SEARCH:
		return plan_row(tasks, plan, &room_search, diag);
	case BY_EXEC_RETURN:
		return follow_exec_returns(tasks, plan, arch, diag);
	default:
		return 0;
	}
}

int task_events_plan(struct tasks *tasks, struct plan *plan, enum task_detail detail,
		     struct diag *diag)
{
	switch (detail) {
	case TASK_CREDENTIALS:
		return plan_credentials(tasks, plan, diag);
	case TASK_ARGUMENTS:
		return plan_arguments(tasks, plan, diag);
	case TASK_BITS:
		return plan_bits(tasks, plan, diag);
	case TASK_OWN_PID:
		return plan_own_pids(tasks, plan, diag);
	default:
		for (size_t i = 0; i < COUNT_OF(basic_events); i++)
			if (plan_row(tasks, plan, &basic_events[i], diag) < 0)
				return -1;
		return renames_lack_pid(plan->system) ? renames_plan(tasks, plan, diag) : 0;
	}
}
