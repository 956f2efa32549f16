#include "backend-tracefs/capture/bystanders.h"

#include <linux/sched.h>

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/tracefs/pid_list.h"

struct bystanders {
	struct pid_list list;
	int32_t target;
	const struct capture *new_id, *clone_flags, *freed_id;
	struct tracefs_instance *tracefs;
	struct diag *diag;
	struct table *listed; /* a set of ids, as of the record that is being run */
	uint64_t listed_from; /* earlier records are of changes that it already has */
	uint64_t gap_end;     /* or 0 */
};

static void *find(const struct bystanders *bystanders, int32_t tid)
{
	return table_find(bystanders->listed, &tid, sizeof(tid));
}

static void stop_hiding(struct bystanders *bystanders)
{
	pid_list_clear(bystanders->tracefs, bystanders->list, bystanders->diag);
	table_free(bystanders->listed);
}

static void on_new_task(void *context, const struct hit *hit)
{
	struct bystanders *bystanders = context;
	int32_t tid = (int32_t)hit_value(hit, bystanders->new_id);

	if (hit->timestamp < bystanders->listed_from)
		return;
	if (find(bystanders, hit->tid)) {
		table_insert(bystanders->listed, &tid, sizeof(tid), NULL);
		return;
	}
	if (!find(bystanders, tid) || !(hit_value(hit, bystanders->clone_flags) & CLONE_THREAD))
		return;

	autofree char *text = xasprintf("an unknown number of drops: thread %d took the id of one "
					"that had just exited, and was not traced at first",
					tid);

	stop_hiding(bystanders);
	bystanders->gap_end = live_clock();
	run_open_gap(hit->run, FTRACE_BUFFERS);
	hit->run->printer->notice(hit->run->printer, text);
}

static void on_free(void *context, const struct hit *hit)
{
	struct bystanders *bystanders = context;
	void *entry = find(bystanders, (int32_t)hit_value(hit, bystanders->freed_id));

	if (entry)
		table_remove(bystanders->listed, entry);
}

static void end_gap(void *context, struct run *run, uint64_t now)
{
	struct bystanders *bystanders = context;

	if (!bystanders->gap_end || now < bystanders->gap_end)
		return;
	bystanders->gap_end = 0;
	run_close_gap(run, FTRACE_BUFFERS);
}

int bystanders_plan(struct plan *plan, struct diag *diag)
{
	if (plan->bystanders)
		return 0;

	struct tap *births = plan_tap(plan, TRACEPOINT("task", "task_newtask"), NO_LOC, diag);
	struct tap *ends =
		births ? plan_tap(plan, TRACEPOINT("sched", "sched_process_free"), NO_LOC, diag)
		       : NULL;

	if (!ends)
		return -1;

	const struct instance *instance = plan_instance(plan, TARGET_INSTANCE);
	struct bystanders *bystanders = plan->bystanders =
		arena_new(&plan->arena, struct bystanders);

	*bystanders = (struct bystanders){
		.list.instance = instance->path,
		.target = plan->target,
		.new_id = tap_field(births, "pid"),
		.clone_flags = tap_field(births, "clone_flags"),
		.freed_id = tap_field(ends, "pid"),
		.listed = plan_table(plan, sizeof(char)),
	};
	tap_listen(births, (struct listener){ on_new_task, bystanders, .sees_tracer = true,
					      .keeps_table = true });
	tap_listen(ends, (struct listener){ on_free, bystanders, .sees_tracer = true,
					    .keeps_table = true });
	vec_push(&plan->timers, (struct timer){ end_gap, bystanders });
	plan_write(plan, PHASE_CREATE, instance, "trace_options", "event-fork");
	return 0;
}

int bystanders_plan_for_functions(struct plan *plan, struct diag *diag)
{
	if (bystanders_plan(plan, diag) < 0)
		return -1;
	plan->bystanders->list.hides_functions = true;
	plan_write(plan, PHASE_CREATE, plan_instance(plan, TARGET_INSTANCE), "trace_options",
		   "function-fork");
	return 0;
}

static void check_own_thread(void *context, int32_t tid)
{
	if (find(context, tid))
		stop_hiding(context);
}

int bystanders_hide(struct bystanders *bystanders, struct tracefs_instance *tracefs,
		    struct diag *diag)
{
	autofree char *own_threads = xasprintf("/proc/%d/task", bystanders->target);

	bystanders->tracefs = tracefs;
	bystanders->diag = diag;
	if (pid_list_hide_others(tracefs, bystanders->list, bystanders->target, bystanders->listed,
				 diag) < 0)
		return -1;
	bystanders->listed_from = live_clock();
	procfs_each_number(own_threads, check_own_thread, bystanders);
	return diag_failed(diag) ? -1 : 0;
}
