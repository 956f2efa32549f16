#include "backend-tracefs/process/sampled_tasks.h"

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/events/samples.h"

struct sampled_tasks {
	struct model model;
	struct tasks *tasks;
	bool has_cpus;
	const struct capture *pid, *name;
};

static struct sampled_tasks *sampled_of(struct model *model)
{
	return CONTAINER_OF(model, struct sampled_tasks, model);
}

bool has_sampled_tasks(struct system *system)
{
	return system_event(system, SAMPLE_SYSTEM, THREAD_EVENT);
}

static void put_in_process(struct task_table *table, struct task *task, int32_t pid)
{
	struct task *leader = task_find(table, pid);

	if (leader && leader->process && leader->process->pid == pid)
		task_join_process(task, leader->process);
	else
		task_start_process(table, task, pid);
}

static void on_thread(void *context, const struct hit *hit)
{
	const struct sampled_tasks *sampled = context;
	struct task_table *table = &sampled->tasks->table;
	struct task *task = task_find(table, hit->tid);
	int32_t pid = hit_value(hit, sampled->pid);
	char name[TASK_NAME_SIZE];

	if (hit->tid <= 0)
		return;
	if (!task || (pid && task->process && task->process->pid != pid))
		task = task_add(table, hit->tid);
	if (pid && !task->process)
		put_in_process(table, task, pid);
	hit_text(hit, sampled->name, name, sizeof(name));
	task_set_name(task, name);
	task->has_name = *name;
}

static int require(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	struct sampled_tasks *sampled = sampled_of(model);

	if (!sampled->pid && !is_live_only) {
		struct tap *tap =
			plan_tap(plan, TRACEPOINT(SAMPLE_SYSTEM, THREAD_EVENT), NO_LOC, diag);

		if (!tap)
			return -1;
		sampled->pid = tap_field(tap, "pid");
		sampled->name = tap_field(tap, "comm");
		tap_listen(tap, (struct listener){ on_thread, sampled, .keeps_table = true });
	}
	return sampled->tasks->model.require(&sampled->tasks->model, plan, fact, is_live_only,
					     diag);
}

static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	struct model *tasks = &sampled_of(model)->tasks->model;

	if (fact != FACT_EXECNAME || firing->tid || sampled_of(model)->has_cpus)
		return tasks->answer(tasks, firing, fact, index, value);
	/* The rest of its name is its CPU. */
	value->text = "swapper";
	return NULL;
}

static void free_sampled(struct model *model)
{
	free(sampled_of(model));
}

struct model *sampled_tasks_create(struct tasks *tasks, bool has_cpus)
{
	struct sampled_tasks *sampled = xmalloc(sizeof(*sampled));

	*sampled = (struct sampled_tasks){
		{ tasks->model.facts, require, .answer = answer, .free = free_sampled },
		tasks,
		.has_cpus = has_cpus,
	};
	return &sampled->model;
}
