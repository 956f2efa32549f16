/* procfs.h - what /proc says about threads now. */
#pragma once

#include "backend-tracefs/task/task.h"

/* `details` is a set of task_detail. */
void procfs_seed_all(struct task_table *table, unsigned details);
void procfs_seed_process(struct task_table *table, int32_t pid, unsigned details);
/* UNKNOWN_ID if the process has gone. */
int32_t procfs_parent(int32_t pid);
/* Whether the process has a thread that has not exited. */
bool procfs_is_running(int32_t pid);
bool procfs_has_first_thread(int32_t pid);
/* The id that a thread has in its own pid namespace, or 0 if it has gone. */
int32_t procfs_own_id(int32_t pid, int32_t tid, bool *is_nested);
/* Adds to a table by pid the descendants of those in it, but for this process and its own. */
void procfs_add_descendants(struct table *pids);
/* 32 or 64, or 0 if the program cannot be read. */
int procfs_bits(int32_t pid, int32_t tid);
/* Of a path as /proc gives it, without the mark of a file that has been deleted. */
size_t procfs_path_length(const char *path);
/* Calls `visit` for each entry of a folder whose name is a number. */
void procfs_each_number(const char *path, void (*visit)(void *context, int32_t number),
			void *context);
