/* tasks.h - keeps the task table in step with the event stream, and answers facts from it. */
#pragma once

#include "backend-tracefs/process/model.h"
#include "backend-tracefs/task/task.h"
#include "dcore/host/name_pool.h"

struct tasks {
	struct model model;
	struct system *system;
	struct task_table table;
	unsigned details;  /* those that some clause reads */
	unsigned followed; /* those that events keep up to date */
	char idle_name[TASK_NAME_SIZE];
	char cut_arguments[LONGEST_ARGUMENTS + 1];
	bool has_told_of_names;
	struct name_pool names;
};

struct tasks *tasks_create(struct system *system);
/* Keeps the given details, a set of task_detail, up to date from the run's start. */
int tasks_follow(struct tasks *tasks, struct plan *plan, unsigned details, struct diag *diag);
/* A process's arguments within strsize, since the VM would cut them with no mark. */
const char *tasks_fit_arguments(struct tasks *tasks, const char *arguments);
/* Listens to the events that change one detail. */
int task_events_plan(struct tasks *tasks, struct plan *plan, enum task_detail detail,
		     struct diag *diag);
