#include "backend-tracefs/process/tasks.h"

#include <string.h>
#include <unistd.h>

#include "backend-tracefs/task/procfs.h"

enum {
	DEEPEST_ANCESTRY = 4096
};

static const enum fact task_facts[] = {
	FACT_PID,	FACT_PPID,	 FACT_UID,	    FACT_GID,	      FACT_EXECNAME,
	FACT_PROGENYOF, FACT_TASK_PID,	 FACT_TASK_PPID,    FACT_TASK_UID,    FACT_TASK_EUID,
	FACT_TASK_GID,	FACT_TASK_EGID,	 FACT_TASK_NAME,    FACT_TASK_PSARGS, FACT_TASK_ARGC,
	FACT_TASK_BITS, FACT_TASK_FNAME, FACT_TASK_OWN_PID, FACT_COUNT,
};

static struct tasks *tasks_of(struct model *model)
{
	return CONTAINER_OF(model, struct tasks, model);
}

static enum task_detail detail_for(enum fact fact)
{
	switch (fact) {
	case FACT_UID:
	case FACT_GID:
	case FACT_TASK_UID:
	case FACT_TASK_EUID:
	case FACT_TASK_GID:
	case FACT_TASK_EGID:
		return TASK_CREDENTIALS;
	case FACT_TASK_PSARGS:
	case FACT_TASK_ARGC:
		return TASK_ARGUMENTS;
	case FACT_TASK_BITS:
		return TASK_BITS;
	case FACT_TASK_OWN_PID:
		return TASK_OWN_PID;
	default:
		return TASK_BASICS;
	}
}

int tasks_follow(struct tasks *tasks, struct plan *plan, unsigned details, struct diag *diag)
{
	tasks->details |= details;
	for (unsigned missing = (details | TASK_BASICS) & ~tasks->followed; missing;
	     missing &= missing - 1) {
		tasks->followed |= missing & -missing;
		if (task_events_plan(tasks, plan, missing & -missing, diag) < 0)
			return -1;
	}
	return 0;
}

static int require(struct model *model, struct plan *plan, enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	tasks_of(model)->details |= detail_for(fact);
	return is_live_only ? 0 : tasks_follow(tasks_of(model), plan, detail_for(fact), diag);
}

/* Every CPU's idle thread has id 0, and is in no list. */
static void add_idle_task(struct task_table *table)
{
	struct task *idle = task_add(table, 0);
	struct process *process = task_start_process(table, idle, 0);

	task_set_name(idle, "swapper");
	idle->credentials.is_known = true;
	process->ppid = 0;
	process_set_arguments(process, idle->name, strlen(idle->name));
}

static void seed(struct model *model)
{
	struct tasks *tasks = tasks_of(model);

	task_table_clear(&tasks->table);
	if (!tasks->details)
		return;
	tasks->system->ops->seed_tasks(tasks->system, &tasks->table, tasks->details,
				       !tasks->followed);
	add_idle_task(&tasks->table);
}

/* No event marks an adoption, so an orphan's new parent is looked up while it lives. */
static int32_t parent_of(struct tasks *tasks, struct process *process)
{
	if (process_has_parent(&tasks->table, process))
		return process->ppid;
	if (system_lacks(tasks->system, FEATURE_PROCFS))
		return UNKNOWN_ID;
	process_set_parent(&tasks->table, process,
			   tasks->system->ops->find_parent(tasks->system, process->pid));
	return process->ppid;
}

static const char *answer_progeny(struct tasks *tasks, struct process *process, int64_t ancestor,
				  int64_t *answer)
{
	int32_t pid = process->pid;

	for (int depth = 0; depth < DEEPEST_ANCESTRY && pid > 0 && pid != ancestor; depth++) {
		struct task *task = task_find(&tasks->table, pid);

		if (task && task->process)
			pid = parent_of(tasks, task->process);
		else
			pid = tasks->system->ops->find_parent(tasks->system, pid);
	}
	*answer = pid == ancestor;
	return pid == UNKNOWN_ID ? "the process's ancestry is not known" : NULL;
}

static const char *answer_credentials(const struct credentials *ids, enum fact fact,
				      int64_t *answer)
{
	if (fact == FACT_UID || fact == FACT_TASK_UID)
		*answer = ids->uid;
	else if (fact == FACT_GID || fact == FACT_TASK_GID)
		*answer = ids->gid;
	else
		*answer = fact == FACT_TASK_EUID ? ids->euid : ids->egid;
	return ids->is_known ? NULL : "the thread's user and group are not known";
}

/* Live, every program that is not of the native size has been seen to be so. */
static const char *answer_bits(struct system *system, const struct process *process,
			       int64_t *answer)
{
	int native = 8 * system->kernel.word_size;

	*answer = process->bits ?: native;
	return system_lacks(system, FEATURE_PROCFS) && native == 64 && !process->bits
		       ? "the recording does not say whether the process has 32 or 64 bits"
		       : NULL;
}

const char *tasks_fit_arguments(struct tasks *tasks, const char *arguments)
{
	size_t room = longest_string(tasks->system->options);

	if (strlen(arguments) <= room || room < strlen(CUT_ARGUMENTS))
		return arguments;
	snprintf(tasks->cut_arguments, sizeof(tasks->cut_arguments), "%.*s" CUT_ARGUMENTS,
		 (int)(room - strlen(CUT_ARGUMENTS)), arguments);
	return tasks->cut_arguments;
}

static const char *answer_own_pid(struct system *system, struct process *process, int64_t *answer)
{
	if (!process->own_pid && process->pid && system_has(system, FEATURE_PROCFS))
		process->own_pid =
			access("/proc/self/ns/pid", F_OK) < 0
				? process->pid
				: procfs_own_id(process->pid, process->pid, &(bool){ false });
	*answer = process->own_pid;
	return *answer || !process->pid ? NULL
					: "the process's id in its own namespace is not known";
}

static const char *answer_process(struct tasks *tasks, struct process *process, enum fact fact,
				  int64_t index, union scalar_or_text *value)
{
	switch (fact) {
	case FACT_PID:
	case FACT_TASK_PID:
		value->integer = process->pid;
		return NULL;
	case FACT_PPID:
	case FACT_TASK_PPID:
		value->integer = parent_of(tasks, process);
		return value->integer == UNKNOWN_ID ? "the process's parent is not known" : NULL;
	case FACT_PROGENYOF:
		return answer_progeny(tasks, process, index, &value->integer);
	case FACT_TASK_BITS:
		return answer_bits(tasks->system, process, &value->integer);
	case FACT_TASK_OWN_PID:
		return answer_own_pid(tasks->system, process, &value->integer);
	case FACT_TASK_ARGC:
		value->integer = process->argument_count;
		break;
	default:
		value->text =
			process->arguments ? tasks_fit_arguments(tasks, process->arguments) : NULL;
	}
	return process->arguments ? NULL : "the process's arguments are not known";
}

static const char *answer_name(struct tasks *tasks, const struct task *task, int32_t cpu,
			       const char **name)
{
	if (!task || !task->has_name)
		return "the thread's name is not known";
	*name = task->pooled_name ?: task->name;
	if (!task->tid) {
		snprintf(tasks->idle_name, sizeof(tasks->idle_name), "swapper/%hu",
			 (unsigned short)cpu);
		*name = tasks->idle_name;
	}
	return NULL;
}

/*
 * A process has its first thread's name. Most other tools' captures do not say which threads
 * belong together, and there each is taken to stand alone.
 */
static const struct task *name_giver(struct tasks *tasks, const struct task *task)
{
	const struct task *first =
		task && task->process ? task_find(&tasks->table, task->process->pid) : NULL;

	if (!task || (first && first->process == task->process))
		return first;
	if (system_has(tasks->system, FEATURE_PROCFS))
		return NULL;
	if (!tasks->has_told_of_names) {
		struct printer *printer = tasks->model.run->printer;

		printer->notice(printer, "the recording does not say which process some threads "
					 "are in, so each of those goes by its own name");
	}
	tasks->has_told_of_names = true;
	return task;
}

static OUT_OF_LINE const char *answer_any(struct tasks *tasks, const struct firing *firing,
					  enum fact fact, int64_t index,
					  union scalar_or_text *value)
{
	bool names_thread = fact_infos[fact].shape == FACT_SHAPE_CALLED && fact != FACT_PROGENYOF;
	struct task *task = task_find(&tasks->table, names_thread ? index : firing->tid);

	if (fact == FACT_EXECNAME && task && task->tid && !tasks->system->options->noshortcuts)
		task->pooled_name = name_pool_add(&tasks->names, task->name);
	if (fact == FACT_EXECNAME || fact == FACT_TASK_NAME)
		return answer_name(tasks, task, firing->cpu, &value->text);
	if (fact == FACT_TASK_FNAME)
		return answer_name(tasks, name_giver(tasks, task), firing->cpu, &value->text);
	if (task && detail_for(fact) == TASK_CREDENTIALS)
		return answer_credentials(&task->credentials, fact, &value->integer);
	if (task && task->process)
		return answer_process(tasks, task->process, fact, index, value);
	return system_lacks(tasks->system, FEATURE_PROCFS)
		       ? "the recording does not say which process the thread is in (tid is known)"
		       : "the thread's process is not known";
}

/* Nearly every question is one of two, about a thread that has fired lately. */
static const char *answer(struct model *model, const struct firing *firing, enum fact fact,
			  int64_t index, union scalar_or_text *value)
{
	const struct task *task = task_recall(&tasks_of(model)->table, firing->tid);

	if (fact == FACT_EXECNAME && task && task->has_name && task->pooled_name)
		value->text = task->pooled_name;
	else if (fact == FACT_PID && task && task->process)
		value->integer = task->process->pid;
	else
		return answer_any(tasks_of(model), firing, fact, index, value);
	return NULL;
}

static void free_tasks(struct model *model)
{
	task_table_clear(&tasks_of(model)->table);
	name_pool_free(&tasks_of(model)->names);
	free(tasks_of(model));
}

struct tasks *tasks_create(struct system *system)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	tasks->model = (struct model){ task_facts, require, seed, answer, .free = free_tasks };
	tasks->system = system;
	tasks->table.tasks = TABLE_OF(struct task);
	return tasks;
}
