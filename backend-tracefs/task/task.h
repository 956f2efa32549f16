/* task.h - the table of threads and processes, as of the event that is being run. */
#pragma once

#include <sched.h>

#include "dcore/base/table.h"

#define CUT_ARGUMENTS "..."

enum {
	TASK_NAME_SIZE = 16,
	UNKNOWN_ID = -1,
	RECENT_TASKS = 256,
	LONGEST_ARGUMENTS = 512
};

/* What the table knows beyond ids and names. Each costs a probe or a file per thread. */
enum task_detail {
	TASK_BASICS = 1 << 0,
	TASK_CREDENTIALS = 1 << 1,
	TASK_ARGUMENTS = 1 << 2,
	TASK_BITS = 1 << 3,
	TASK_OWN_PID = 1 << 4,
};

struct process {
	int32_t pid;
	int32_t ppid;
	int32_t own_pid;	/* in its own namespace; 0 if unknown */
	uint64_t serial;	/* tells it from an earlier process with its id */
	uint64_t parent_serial; /* 0 if the parent was not in the table */
	unsigned references, live_threads;
	int bits;	 /* 32 or 64; 0 if unknown */
	char *arguments; /* joined by spaces; NULL if unknown */
	int argument_count;
	bool has_dumped_core;
};

struct credentials {
	uint32_t uid, euid, gid, egid;
	bool is_known;
};

/* Numbered as D's SSLEEP, SRUN and so on. */
enum thread_state {
	THREAD_UNSEEN,
	THREAD_SLEEPING,
	THREAD_QUEUED,
	THREAD_DEAD,
	THREAD_STOPPED,
	THREAD_ON_CPU = 6,
};

/* What a call of clone or clone3 makes. Recordings have these numbers. */
enum clone_kind {
	CLONE_KIND_UNKNOWN = 0,
	MAKES_PROCESS = 1,
	MAKES_THREAD = 2
};

/* A 32-bit system call, as told by a probe before the one that needs it. */
struct announced_call {
	bool is_present;
	int32_t number;
	int64_t result;
};

/* See process/cgroups.h. A path is NULL if it is not known. */
struct task_cgroup {
	const char *path;
	uint64_t known_from;
	const char *next_childs; /* during a fork */
	bool moves_one_thread;	 /* while it moves another task, rather than a whole process */
};

struct task {
	int32_t tid;
	struct process *process; /* NULL if unknown */
	char name[TASK_NAME_SIZE];
	const char *pooled_name; /* NULL until execname has been read under this name */
	struct credentials credentials;
	struct task_cgroup cgroup;
	int exit_status;	 /* as wait(2) gives it, once the thread is exiting */
	uint64_t seeded_at;	 /* when /proc showed it; 0 if an event did */
	int32_t about_to_rename; /* that thread, or 0; see process/renames.h */
	int priority;
	enum thread_state state;
	enum clone_kind clone_kind; /* of its latest clone */
	uint64_t clone_return_time; /* 0 until that has returned */
	struct announced_call int80;
	struct announced_call compat_call; /* that it is in, or for a new thread returns from */
	bool has_priority, has_name, has_exited, is_in_exec, is_starting_32_bits;
	bool is_new;	  /* an event made it, and no raw system call event has come since */
	bool was_32_bits; /* before its last exec */
	bool is_sketch;	  /* the table's `complete` has yet to see it */
};

struct task_table {
	struct table tasks;
	struct task *recent[RECENT_TASKS]; /* by the low bits of the id; or NULL */
	uint64_t serial;
	/* Optional: fills in a sketch, or adds a thread that is missing, when it is looked for. */
	void (*complete)(void *context, struct task_table *table, int32_t tid);
	void *context;
};

void task_table_clear(struct task_table *table);
struct task *task_table_search(struct task_table *table, int32_t tid);
/* A blank entry, which replaces any earlier thread with the id. */
struct task *task_add(struct task_table *table, int32_t tid);
void task_remove(struct task_table *table, struct task *task);
void task_mark_exited(struct task *task);
void task_set_name(struct task *task, const char *name);
/* Makes the task the first thread of a new process, or one more of an old one. */
struct process *task_start_process(struct task_table *table, struct task *task, int32_t pid);
void task_join_process(struct task *task, struct process *process);
void process_set_parent(struct task_table *table, struct process *process, int32_t ppid);
/* Whether the process that `ppid` names is still its parent. */
bool process_has_parent(struct task_table *table, const struct process *process);
/* Takes NUL-separated words. Past LONGEST_ARGUMENTS they are not read, and are marked as cut. */
void process_set_arguments(struct process *process, const char *words, size_t size);

static inline enum clone_kind clone_kind_of(uint64_t flags)
{
	return flags & CLONE_THREAD ? MAKES_THREAD : MAKES_PROCESS;
}

static inline void task_note_clone(struct task *task, enum clone_kind kind)
{
	task->clone_kind = kind;
	task->clone_return_time = 0;
}

static inline struct task **task_recent(struct task_table *table, int32_t tid)
{
	return &table->recent[(uint32_t)tid % RECENT_TASKS];
}

/* NULL unless it has been found lately. */
static inline struct task *task_recall(struct task_table *table, int32_t tid)
{
	struct task *recent = *task_recent(table, tid);

	return recent && recent->tid == tid ? recent : NULL;
}

static inline struct task *task_find(struct task_table *table, int32_t tid)
{
	return task_recall(table, tid) ?: task_table_search(table, tid);
}
