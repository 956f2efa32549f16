#include "backend-tracefs/providers/syscall/entered_calls.h"

#include "backend-tracefs/capture/tap.h"

enum {
	MOST_FILTERED_NUMBERS = 64
};

struct entered_call {
	int number;
	uint64_t gap_count;
};

struct entered_calls {
	struct tasks *tasks;
	struct plan *plan;
	const struct capture *number;
	bool is_wanted[SYSCALL_NUMBERS];
	struct table *by_thread;
};

struct entered_calls *entered_calls_create(struct tasks *tasks, struct plan *plan)
{
	struct entered_calls *calls = arena_new(&plan->arena, struct entered_calls);

	calls->tasks = tasks;
	calls->plan = plan;
	calls->by_thread = plan_table(plan, sizeof(struct entered_call));
	return calls;
}

void entered_calls_add(struct entered_calls *calls, int number)
{
	calls->is_wanted[number] = true;
}

static bool is_compat(const struct entered_calls *calls, int32_t tid)
{
	const struct task *task = task_find(&calls->tasks->table, tid);

	return task && task->process && task->process->bits == 32 &&
	       system_has(calls->plan->system, FEATURE_COMPAT);
}

static void on_entry(void *context, const struct hit *hit)
{
	struct entered_calls *calls = context;
	uint64_t number = hit_value(hit, calls->number);

	if (number < SYSCALL_NUMBERS && calls->is_wanted[number] && !is_compat(calls, hit->tid))
		*(struct entered_call *)table_insert(calls->by_thread, &hit->tid, sizeof(hit->tid),
						     NULL) =
			(struct entered_call){ (int)number, hit->run->gap_count };
}

static const char *number_filter(const struct entered_calls *calls)
{
	size_t count = 0;
	STRBUF(filter);

	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (calls->is_wanted[number])
			strbuf_printf(&filter, "%sid==%d", count++ ? "||" : "", number);
	return count > MOST_FILTERED_NUMBERS
		       ? NULL
		       : arena_strdup(&calls->plan->arena, strbuf_text(&filter));
}

int entered_calls_open(struct entered_calls *calls, struct diag *diag)
{
	struct plan *plan = calls->plan;
	struct tap *tap = plan_tap(plan, TRACEPOINT("raw_syscalls", "sys_enter"), NO_LOC, diag);

	if (!tap || (system_has(plan->system, FEATURE_COMPAT) &&
		     tasks_follow(calls->tasks, plan, TASK_BITS, diag) < 0))
		return -1;
	calls->number = tap_field(tap, "id");
	tap_listen(tap, (struct listener){ on_entry, calls, .filter = number_filter(calls) });
	return 0;
}

int entered_calls_find(const struct entered_calls *calls, const struct hit *hit)
{
	struct entered_call *call = table_find(calls->by_thread, &hit->tid, sizeof(hit->tid));

	if (!call)
		return NO_NUMBER;
	if (run_pair_is_whole(hit->run, call->gap_count))
		return call->number;
	table_remove(calls->by_thread, call);
	return NO_NUMBER;
}

void entered_calls_forget(struct entered_calls *calls, const struct hit *hit)
{
	table_remove(calls->by_thread, table_find(calls->by_thread, &hit->tid, sizeof(hit->tid)));
}
