/* sample.h - a perf sample, taken apart. Its pointers lead into the record. */
#pragma once

#include <linux/perf_event.h>

#include "dcore/host/firing.h"

/* A thread's registers and the top of its stack, as it left user space. */
struct user_state {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE for a thread that has no user space */
	const uint64_t *registers;
	const uint8_t *stack;
	size_t stack_size;
};

struct perf_sample {
	uint64_t time, pc;
	int32_t pid, tid, cpu;
	bool in_user;
	struct stack_trace stack; /* the kernel's */
	const uint8_t *raw;	  /* a trace event's record */
	uint32_t raw_size;
	struct user_state user;
};

/* That of a fork, an exit or a new name. */
struct task_record {
	struct perf_event_header header;
	int32_t pid, ppid, tid, ptid;
};

static inline bool is_fork_of_process(const struct perf_event_header *record)
{
	const struct task_record *task = (const void *)record;

	return record->type == PERF_RECORD_FORK && task->pid != task->ppid;
}

/* Leaves `cpu` alone. */
void perf_sample_parse(const struct perf_event_attr *attributes,
		       const struct perf_event_header *record, struct perf_sample *sample);
