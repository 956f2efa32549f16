#include "backend-tracefs/perf/sample.h"

#include <string.h>

static const uint64_t *parse_kernel_stack(const uint64_t *at, struct stack_trace *stack)
{
	*stack = (struct stack_trace){ at + 1, at[0] };
	if (stack->depth && stack->frames[0] == (uint64_t)PERF_CONTEXT_KERNEL)
		*stack = (struct stack_trace){ at + 2, at[0] - 1 };
	return at + 1 + at[0];
}

static const uint64_t *parse_raw(const uint64_t *at, struct perf_sample *sample)
{
	memcpy(&sample->raw_size, at, sizeof(sample->raw_size));
	sample->raw = (const uint8_t *)at + sizeof(sample->raw_size);
	return at + (sizeof(sample->raw_size) + sample->raw_size) / sizeof(*at);
}

/* The stack's room is followed by how much of it was filled. */
static void parse_user_state(const uint64_t *at, uint64_t register_mask, struct user_state *user)
{
	user->abi = *at++;
	if (user->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	user->registers = at;
	at += __builtin_popcountll(register_mask);
	user->stack = (const uint8_t *)(at + 1);

	uint64_t filled = 0;

	if (at[0])
		memcpy(&filled, user->stack + at[0], sizeof(filled));
	user->stack_size = filled;
}

void perf_sample_parse(const struct perf_event_attr *attributes,
		       const struct perf_event_header *record, struct perf_sample *sample)
{
	const struct {
		struct perf_event_header header;
		uint64_t id, pc;
		int32_t pid, tid;
		uint64_t time, rest[];
	} *start = (const void *)record;
	const uint64_t *at = start->rest;

	*sample = (struct perf_sample){
		.time = start->time,
		.pc = start->pc,
		.pid = start->pid,
		.tid = start->tid,
		.cpu = sample->cpu,
		.in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
	};
	if (attributes->sample_type & PERF_SAMPLE_PERIOD)
		at++;
	if (attributes->sample_type & PERF_SAMPLE_CALLCHAIN)
		at = parse_kernel_stack(at, &sample->stack);
	if (attributes->sample_type & PERF_SAMPLE_RAW)
		at = parse_raw(at, sample);
	if (attributes->sample_type & PERF_SAMPLE_REGS_USER)
		parse_user_state(at, attributes->sample_regs_user, &sample->user);
}
