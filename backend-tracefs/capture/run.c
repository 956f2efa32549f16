#include "backend-tracefs/capture/run.h"

#include <string.h>

static void fire_in_vm(UNUSED struct sink *sink, struct run *run, const struct firing *firing)
{
	vm_fire(run->vm, firing);
}

static void move_in_vm(struct sink *sink, int32_t tid, int32_t new_tid)
{
	struct vm *vm = CONTAINER_OF(sink, struct run, vm_sink)->vm;

	if (new_tid)
		vm_renumber_thread(vm, tid, new_tid);
	else
		vm_forget_thread(vm, tid);
}

static unsigned buffers_with_gaps(const struct run *run)
{
	return (run->ftrace_gaps ? FTRACE_BUFFERS : 0) | (run->perf_gaps ? PERF_BUFFERS : 0);
}

static void lose_in_vm(UNUSED struct sink *sink, struct run *run, struct firing_loss loss)
{
	if (loss.kind == LOSS_SOMEWHERE) {
		vm_note_missed_firings(run->vm);
		return;
	}

	size_t count = run->plan->program->probes.count;
	autofree uint8_t *losses = xcalloc(count, sizeof(*losses));

	for (size_t i = 0; i < count; i++)
		losses[i] =
			run->misses[i] |
			(run->plan->probe_buffers[i] & buffers_with_gaps(run) ? LOST_RECORDS : 0);
	vm_set_gap(run->vm, losses);
}

struct run *run_create(const struct plan *plan, struct host *host, struct printer *printer)
{
	struct run *run = xmalloc(sizeof(*run));

	*run = (struct run){
		plan,
		vm_create(plan->program, host, printer),
		printer,
		&run->vm_sink,
		{ fire_in_vm, .move_thread = move_in_vm, .lose = lose_in_vm },
		plan->program->options->cpu,
		.drops = TABLE_OF(uint64_t),
	};
	run->has_exited = vm_exit_flag(run->vm);
	run->misses = arena_array(&run->arena, uint8_t, plan->program->probes.count);
	vec_each(sink, &plan->sinks)
		run_add_sink(run, *sink);
	return run;
}

void run_free(struct run *run)
{
	vm_free(run->vm);
	table_free(&run->drops);
	arena_free(&run->arena);
	free(run);
}

void run_add_sink(struct run *run, struct sink *sink)
{
	struct sink **link = &run->sinks;

	while (*link != &run->vm_sink)
		link = &(*link)->next;
	sink->next = *link;
	*link = sink;
}

void run_fire_indirectly(struct run *run, const struct firing *firing)
{
	if (run_admits(run, firing->timestamp, firing->tid))
		run_fire_admitted(run, firing);
}

void run_count_drops(struct run *run, const char *reason, uint64_t count)
{
	if (count)
		*(uint64_t *)table_insert(&run->drops, reason, strlen(reason), NULL) += count;
}

void run_lose(struct run *run, struct firing_loss loss)
{
	for (struct sink *sink = run->sinks; sink; sink = sink->next)
		if (sink->lose)
			sink->lose(sink, run, loss);
}

static void count_gaps(struct run *run, unsigned buffers, int change)
{
	unsigned before = buffers_with_gaps(run);

	run->gap_count += buffers != 0;
	run->ftrace_gaps += buffers & FTRACE_BUFFERS ? change : 0;
	run->perf_gaps += buffers & PERF_BUFFERS ? change : 0;
	if (buffers_with_gaps(run) != before)
		run_lose(run, (struct firing_loss){ LOSS_GAP, buffers_with_gaps(run) });
}

void run_open_gap(struct run *run, unsigned buffers)
{
	count_gaps(run, buffers, 1);
}

void run_close_gap(struct run *run, unsigned buffers)
{
	count_gaps(run, buffers, -1);
}

void run_lose_firing(struct run *run, unsigned buffers)
{
	run_open_gap(run, buffers);
	run_close_gap(run, buffers);
}

void run_set_misses(struct run *run, const uint8_t *misses)
{
	size_t count = run->plan->program->probes.count;

	if (!count || !memcmp(run->misses, misses, count))
		return;
	memcpy(run->misses, misses, count);
	run_lose(run, (struct firing_loss){ .kind = LOSS_MISSES });
}

void run_report_missed(struct run *run, uint64_t count, const char *reason)
{
	if (!count)
		return;
	run_lose(run, (struct firing_loss){ .kind = LOSS_SOMEWHERE });
	run->printer->drops(run->printer, DROP_RECORD, -1, count, reason);
}

/* Among lost records may be the end of the first hit's call and the start of another. */
bool run_pair_is_whole(struct run *run, uint64_t gap_count)
{
	bool is_whole = gap_count == run->gap_count && !buffers_with_gaps(run);

	run_count_drops(run, "records were lost during a call or a wait", !is_whole);
	return is_whole;
}

bool run_has_gap_since(const struct run *run, struct gap_mark *mark, uint64_t time)
{
	struct gap_mark last = *mark;

	*mark = (struct gap_mark){ run->gap_count, time };
	return last.gap_count != run->gap_count || (last.time != time && buffers_with_gaps(run));
}

void run_report_drops(struct run *run)
{
	const uint64_t *count;

	table_each(count, &run->drops)
		run_report_missed(run, *count, table_key(&run->drops, count, NULL));
	table_free(&run->drops);
}

void run_move_thread(struct run *run, int32_t tid, int32_t new_tid)
{
	for (struct sink *sink = run->sinks; sink; sink = sink->next)
		if (sink->move_thread)
			sink->move_thread(sink, tid, new_tid);
}

void run_announce_exit(const struct run *run, struct printer *printer, int32_t pid)
{
	autofree char *text = xasprintf("pid %d has exited", pid);

	if (!run->plan->program->options->quiet)
		printer->notice(printer, text);
}
