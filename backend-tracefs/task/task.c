#include "backend-tracefs/task/task.h"

#include <string.h>
#include <sys/param.h>

struct task *task_table_search(struct task_table *table, int32_t tid)
{
	struct task *task = table_find(&table->tasks, &tid, sizeof(tid));

	if (table->complete && (!task || task->is_sketch)) {
		table->complete(table->context, table, tid);
		task = table_find(&table->tasks, &tid, sizeof(tid));
	}
	return *task_recent(table, tid) = task;
}

void task_mark_exited(struct task *task)
{
	if (!task->has_exited && task->process)
		task->process->live_threads--;
	task->has_exited = true;
}

static void leave_process(struct task *task)
{
	task_mark_exited(task);
	if (task->process && --task->process->references == 0) {
		free(task->process->arguments);
		free(task->process);
	}
}

void task_table_clear(struct task_table *table)
{
	struct task *task;

	table_each(task, &table->tasks)
		leave_process(task);
	table_free(&table->tasks);
	memset(table->recent, 0, sizeof(table->recent));
	table->complete = NULL;
}

struct task *task_add(struct task_table *table, int32_t tid)
{
	/* Or the earlier thread could be completed after this one has gone. */
	if (table->complete)
		task_find(table, tid);

	struct task *task = table_insert(&table->tasks, &tid, sizeof(tid), NULL);

	leave_process(task);
	*task = (struct task){ .tid = tid };
	return task;
}

void task_remove(struct task_table *table, struct task *task)
{
	leave_process(task);
	*task_recent(table, task->tid) = NULL;
	table_remove(&table->tasks, task);
}

void task_set_name(struct task *task, const char *name)
{
	size_t length = strnlen(name, sizeof(task->name) - 1);

	memcpy(task->name, name, length);
	task->name[length] = '\0';
	task->has_name = true;
	task->pooled_name = NULL;
}

void task_join_process(struct task *task, struct process *process)
{
	task->process = process;
	process->references++;
	process->live_threads += !task->has_exited;
}

struct process *task_start_process(struct task_table *table, struct task *task, int32_t pid)
{
	struct process *process = xmalloc(sizeof(*process));

	*process = (struct process){ .pid = pid, .ppid = UNKNOWN_ID, .serial = ++table->serial };
	task_join_process(task, process);
	return process;
}

static const struct process *process_with_id(struct task_table *table, int32_t pid)
{
	const struct task *leader = task_find(table, pid);

	return leader ? leader->process : NULL;
}

void process_set_parent(struct task_table *table, struct process *process, int32_t ppid)
{
	const struct process *parent = process_with_id(table, ppid);

	process->ppid = ppid;
	process->parent_serial = parent ? parent->serial : 0;
}

bool process_has_parent(struct task_table *table, const struct process *process)
{
	const struct process *parent = process_with_id(table, process->ppid);

	return process->ppid == 0 ||
	       (parent && parent->serial == process->parent_serial && parent->live_threads);
}

void process_set_arguments(struct process *process, const char *words, size_t size)
{
	size_t kept = MIN(size, LONGEST_ARGUMENTS);
	char *text = xmalloc(kept + 1);

	for (size_t i = 0; i < kept; i++)
		text[i] = words[i] ? words[i] : ' ';
	text[kept - (kept && kept == size && !words[kept - 1])] = '\0';
	/* The last byte is a NUL. */
	if (size > kept + 1)
		memcpy(text + kept - strlen(CUT_ARGUMENTS), CUT_ARGUMENTS, sizeof(CUT_ARGUMENTS));
	free(process->arguments);
	process->arguments = text;
}
