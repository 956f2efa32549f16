#include "backend-tracefs/offline/perfetto/running.h"

#include <stdio.h>
#include <sys/param.h>

static struct dated_name date_name(int32_t tid, uint64_t time, struct span comm)
{
	struct dated_name name = { tid, time, "" };

	memcpy(name.comm, comm.at, MIN(span_length(comm), sizeof(name.comm) - 1));
	return name;
}

void thread_names_note(struct thread_names *names, int32_t tid, uint64_t time, struct span comm)
{
	bool is_new;
	struct dated_name *name = table_insert(&names->by_tid, &tid, sizeof(tid), &is_new);

	if (is_new || (names->has_learned ? time >= name->time : time < name->time))
		*name = date_name(tid, time, comm);
}

static int compare_renames(const void *a, const void *b)
{
	const struct dated_name *left = a, *right = b;

	return (left->tid > right->tid) - (left->tid < right->tid)
		       ?: (left->time > right->time) - (left->time < right->time);
}

void thread_names_end_learning(struct thread_names *names)
{
	if (names->renames.count)
		qsort(names->renames.items, names->renames.count, sizeof(struct dated_name),
		      compare_renames);
	names->has_learned = true;
}

void thread_names_free(struct thread_names *names)
{
	table_free(&names->by_tid);
	vec_free(&names->renames);
}

void running_switch(struct running *running, int32_t tid, int32_t prio, uint64_t time,
		    struct span comm)
{
	*running = (struct running){ date_name(tid, time, comm), prio };
}

void running_observe(struct running *running, const struct thread_names *names, int32_t tid,
		     int cpu)
{
	if (running->thread.tid == tid)
		return;

	const struct dated_name *known = table_find(&names->by_tid, &tid, sizeof(tid));

	*running = (struct running){ known ? *known : (struct dated_name){ .tid = tid },
				     UNKNOWN_PRIORITY };
	if (!tid)
		snprintf(running->thread.comm, COMM_SIZE, "swapper/%u", (uint16_t)cpu);
}

void running_rename(struct running *running, struct thread_names *names, int32_t tid, uint64_t time,
		    struct span comm)
{
	if (tid == running->thread.tid)
		running->thread = date_name(tid, time, comm);
	else if (!names->has_learned)
		vec_push(&names->renames, date_name(tid, time, comm));
	thread_names_note(names, tid, time, comm);
}

const char *running_comm(const struct running *running, const struct thread_names *names,
			 uint64_t time)
{
	const struct dated_name *own = &running->thread, now = { own->tid, time, "" };
	size_t low = 0, high = names->has_learned ? names->renames.count : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_renames(&names->renames.items[middle], &now) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	const struct dated_name *latest = low ? &names->renames.items[low - 1] : own;

	return latest->tid == own->tid && latest->time > own->time ? latest->comm : own->comm;
}
