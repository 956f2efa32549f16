#include "backend-tracefs/process/renames.h"

#include <sys/prctl.h>

#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/capture/tap.h"

#define PRCTL TRACEPOINT("syscalls", "sys_enter_prctl")

struct announcement {
	struct tasks *tasks;
	const struct capture *value;
};

static void announce(const struct announcement *announcement, int32_t renamer, int32_t renamed)
{
	struct task *task = task_find(&announcement->tasks->table, renamer);

	if (task)
		task->about_to_rename = renamed;
}

static void on_set_name(void *context, const struct hit *hit)
{
	announce(context, hit->tid, hit_value(hit, ((struct announcement *)context)->value));
}

static void on_prctl(void *context, const struct hit *hit)
{
	if ((int)hit_value(hit, ((struct announcement *)context)->value) == PR_SET_NAME)
		announce(context, hit->tid, hit->tid);
}

static const char *kprobe_obstacle(struct plan *plan, UNUSED const void *need)
{
	const char *obstacle = site_obstacle(plan->system, FUNCTION(__set_task_comm), true);

	if (obstacle || system_member(plan->system, MEMBER_task_struct_pid))
		return obstacle;
	return system_member_absence(plan->system, MEMBER_task_struct_pid);
}

static const char *prctl_obstacle(struct plan *plan, UNUSED const void *need)
{
	const char *obstacle = site_obstacle(plan->system, PRCTL, false);

	if (obstacle ||
	    event_field_find(system_event(plan->system, PRCTL.system, PRCTL.name), "option"))
		return obstacle;
	return "its event has no field 'option'";
}

enum rename_route {
	BY_KPROBE,
	BY_PRCTL
};

static const struct route routes[] = {
	[BY_KPROBE] = { "a kprobe where the name is set", kprobe_obstacle },
	[BY_PRCTL] = { "prctl, by which a thread names itself; or else its old name",
		       prctl_obstacle },
};

int renames_plan(struct tasks *tasks, struct plan *plan, struct diag *diag)
{
	static const struct route_list list = { "which thread is renamed", routes,
						COUNT_OF(routes) };
	int route = route_choose(plan, &list, NULL);

	if (route == NO_ROUTE)
		return 0;

	struct tap *tap =
		plan_named_tap(plan, route == BY_KPROBE ? FUNCTION(__set_task_comm) : PRCTL, diag);
	struct announcement *announcement = arena_new(&plan->arena, struct announcement);
	struct listener listener = { on_set_name, announcement, .keeps_table = true };

	if (!tap)
		return -1;
	announcement->tasks = tasks;
	announcement->value = tap_fetch(tap, route == BY_KPROBE ? MEMBER(ARG(1), task_struct, pid)
								: FIELD("option"));
	if (route == BY_PRCTL) {
		listener.hear = on_prctl;
		listener.filter = arena_printf(&plan->arena, "option==%d", PR_SET_NAME);
	}
	tap_listen(tap, listener);
	return 0;
}

static bool may_be_renamed(struct task_table *table, const struct task *task,
			   const struct process *process, const char *old_name)
{
	if (task->process != process || task->has_exited)
		return false;
	task = task_find(table, task->tid); /* a sketch has no name yet */
	return !task->has_name || !strcmp(task->name, old_name);
}

static int32_t find_by_name(struct task_table *table, const struct task *renamer,
			    const char *old_name)
{
	int32_t tid = renamer->tid;
	size_t count = 0;
	struct task *task;

	table_each(task, &table->tasks) {
		if (may_be_renamed(table, task, renamer->process, old_name)) {
			tid = task->tid;
			count++;
		}
	}
	if (count < 2)
		return tid;
	table_each(task, &table->tasks)
		if (may_be_renamed(table, task, renamer->process, old_name))
			task->has_name = false;
	return UNKNOWN_ID;
}

/* The compiler may have inlined the function into exec, but by then no other thread is left. */
int32_t renamed_thread(struct tasks *tasks, int32_t renamer, const char *old_name)
{
	struct task *task = task_find(&tasks->table, renamer);
	int32_t announced = task ? task->about_to_rename : 0;

	if (announced) {
		task->about_to_rename = 0;
		return announced;
	}
	return task && task->process && task->process->live_threads > 1
		       ? find_by_name(&tasks->table, task, old_name)
		       : renamer;
}
