/*
 * running.h - which thread a CPU is running, for the compact records that leave it out.
 *
 * It is the one that was last switched to, under the name that it had then or has been given since.
 * At a CPU's start and after a loss, any full record shows it. Until then it is UNKNOWN_THREAD.
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"
#include "dcore/base/table.h"
#include "dcore/base/vec.h"

enum {
	UNKNOWN_THREAD = -1,
	UNKNOWN_PRIORITY = INT32_MIN,
	COMM_SIZE = 16
};

struct dated_name {
	int32_t tid;
	uint64_t time;
	char comm[COMM_SIZE]; /* empty if it is not known */
};

struct running {
	struct dated_name thread;
	int32_t prio;
};

#define NOTHING_KNOWN ((struct running){ .thread.tid = UNKNOWN_THREAD, .prio = UNKNOWN_PRIORITY })

struct thread_names {
	struct table by_tid; /* each thread's earliest name; once learning is over, its latest */
	/* Those made by another thread, which may be in another CPU's bundle, later in the file. */
	VEC(struct dated_name) renames;
	bool has_learned;
};

void thread_names_note(struct thread_names *names, int32_t tid, uint64_t time, struct span comm);
void thread_names_end_learning(struct thread_names *names);
void thread_names_free(struct thread_names *names);

void running_switch(struct running *running, int32_t tid, int32_t prio, uint64_t time,
		    struct span comm);
/* A record shows that this thread is running. */
void running_observe(struct running *running, const struct thread_names *names, int32_t tid,
		     int cpu);
/* The running thread has renamed one, perhaps itself. */
void running_rename(struct running *running, struct thread_names *names, int32_t tid, uint64_t time,
		    struct span comm);
/* Its name at that time. */
const char *running_comm(const struct running *running, const struct thread_names *names,
			 uint64_t time);
