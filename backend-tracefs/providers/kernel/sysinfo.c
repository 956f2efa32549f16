/* sysinfo.c - the sysinfo provider: counts of system activity. Slot 0 is the increment. */
#include <sched.h>

#include "backend-tracefs/process/switch_state.h"
#include "backend-tracefs/providers/stable.h"

enum {
	/* What a hook tests. */
	VALUE = 5
};

static bool succeeded(const struct stable_firing *event)
{
	return event->firing->slots[INCREMENT] >= 0;
}

/* Only the kernel's own threads are made untraced. */
static bool forks(const struct stable_firing *event)
{
	return (event->firing->slots[VALUE] & (CLONE_THREAD | CLONE_VFORK | CLONE_UNTRACED)) ==
	       event->row->detail;
}

static bool is_involuntary(const struct stable_firing *event)
{
	return event->hit->tid &&
	       state_after_switch(event->state, event->firing->slots[VALUE]) == THREAD_QUEUED;
}

static bool goes_idle(const struct stable_firing *event)
{
	return !event->firing->slots[VALUE];
}

#define EACH(name, ...)                                                               \
	{                                                                             \
		name, __VA_ARGS__, { CONSTANT(1) }, .signature = &increment_signature \
	}
#define WHEN(name, site, field, ...)                                                  \
	{                                                                             \
		name, site, { CONSTANT(1), [VALUE] = (field) }, &increment_signature, \
			.adjust = __VA_ARGS__                                         \
	}
#define BYTES_FROM(name, function)                                                              \
	{                                                                                       \
		name, RETURN_FROM(function), { AS(RESULT, SIGNED_WORD) }, &increment_signature, \
			.adjust = succeeded                                                     \
	}
#define NEW_TASK TRACEPOINT("task", "task_newtask")
#define SWITCH TRACEPOINT("sched", "sched_switch")

static const char buffers[] = "Linux has no such buffer cache; trace io:::start";
static const char locks[] = "Linux keeps no such count; trace the lockstat probes";
static const char no_event[] = "Linux has no event for it";

static const struct stable_row rows[] = {
	EACH("sysread", FUNCTION(vfs_read)),
	EACH("sysread", FUNCTION(vfs_readv)),
	EACH("syswrite", FUNCTION(vfs_write)),
	EACH("syswrite", FUNCTION(vfs_writev)),
	BYTES_FROM("readch", vfs_read),
	BYTES_FROM("readch", vfs_readv),
	BYTES_FROM("writech", vfs_write),
	BYTES_FROM("writech", vfs_writev),
	WHEN("sysfork", NEW_TASK, FIELD("clone_flags"), forks, .detail = 0),
	WHEN("sysvfork", NEW_TASK, FIELD("clone_flags"), forks, .detail = CLONE_VFORK),
	EACH("nthreads", NEW_TASK),
	EACH("sysexec", TRACEPOINT("sched", "sched_process_exec")),
	{ "pswitch", SWITCH, { CONSTANT(1) }, &increment_signature, .sees_tracer = true },
	WHEN("inv_swtch", SWITCH, FIELD("prev_state"), is_involuntary, .sees_tracer = true),
	WHEN("idlethread", SWITCH, FIELD("next_pid"), goes_idle, .sees_tracer = true),
	EACH("xcalls", FUNCTION(send_call_func_single_ipi)),
	EACH("xcalls", FUNCTION(send_call_func_ipi)),
	{ "bawrite", .refusal = buffers },
	{ "bread", .refusal = buffers },
	{ "bwrite", .refusal = buffers },
	{ "lread", .refusal = buffers },
	{ "lwrite", .refusal = buffers },
	{ "phread", .refusal = buffers },
	{ "phwrite", .refusal = buffers },
	{ "mutex_adenters", .refusal = locks },
	{ "rw_rdfails", .refusal = locks },
	{ "rw_wrfails", .refusal = locks },
	{ "intrblk", .refusal = no_event },
	{ "namei", .refusal = no_event },
	{ "procovf", .refusal = no_event },
	{ "trap", .refusal = no_event },
	{ "wait_ticks_io", .refusal = no_event },
};

static int prepare_row(void *bits, struct plan *plan, const struct stable_row *row,
		       UNUSED struct diag *diag)
{
	if (row->adjust == is_involuntary)
		*(struct state_bits *)bits =
			state_bits_of(system_event(plan->system, row->site.system, row->site.name));
	return 0;
}

struct kernel_provider *sysinfo_provider_create(struct provider_context *context)
{
	static const struct stable_table table = { "sysinfo", rows, COUNT_OF(rows),
						   .state_size = sizeof(struct state_bits),
						   .prepare_row = prepare_row };

	return stable_provider_create(context, &table);
}
