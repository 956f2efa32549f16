#include "viz/viewer.h"

#include <inttypes.h>
#include <sys/param.h>

#include "viz/text/label.h"
#include "viz/wrapper.h"

/* In bytes. */
enum {
	LARGEST_BACKLOG = 32 << 20,
	REPLAY_BACKLOG = 1 << 20,
};

struct viewer {
	struct wrapper wrapper;
	struct viewer_setup setup;
	struct vm *vm;
	uint64_t start;
	uint64_t exit_time; /* 0 until exit() has run */
	uint64_t lost_lines;
	struct sample sample; /* the one under way */
};

static struct viewer *viewer_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct viewer, wrapper.printer);
}

/* The VM counts nothing after exit(), however late END comes. The kernel goes on. */
static uint64_t end_of_sample(const struct viewer *viewer, const struct moment *moment)
{
	bool has_stopped = viewer->exit_time && !viewer->sample.activity[ACTIVITY_KERNEL_UPDATES];

	return has_stopped ? viewer->exit_time : moment->time;
}

static size_t largest_backlog(const struct viewer *viewer)
{
	return MIN(viewer->setup.subject->program->options->aggsize, LARGEST_BACKLOG);
}

static void flush_printed(struct viewer *viewer)
{
	DIAG(lost_output); /* the run reports it at its own next flush */

	viewer->wrapper.next->flush(viewer->wrapper.next, &lost_output);
}

/* What the program prints meanwhile cannot be merged, so the oldest goes. */
static void hold_sample(struct viewer *viewer)
{
	struct strbuf *printed = viewer->setup.printed;

	viewer->sample.is_overdue = true;
	if (!printed || printed->length <= largest_backlog(viewer))
		return;
	flush_printed(viewer); /* or a line could be cut, and count twice */
	for (size_t i = 0; i < printed->length; i++)
		viewer->lost_lines += printed->bytes[i] == '\n' || i + 1 == printed->length;
	strbuf_truncate(printed, 0);
}

static void report_lost_lines(struct viewer *viewer)
{
	if (!viewer->lost_lines)
		return;

	autofree char *text =
		xasprintf("%" PRIu64 " lines of output were left out while the view was "
			  "behind (-o FILE keeps all)",
			  viewer->lost_lines);

	viewer->wrapper.next->notice(viewer->wrapper.next, text);
	viewer->lost_lines = 0;
}

static void send_sample(struct viewer *viewer, const struct moment *moment)
{
	const struct viewer_setup *setup = &viewer->setup;
	struct sample *sample = &viewer->sample;

	sample->is_last = moment->kind == MOMENT_LAST;
	sample->origin = viewer->start;
	report_lost_lines(viewer);
	if (setup->printed || sample->is_last)
		flush_printed(viewer);
	if (setup->printed) {
		sample->text = *setup->printed;
		*setup->printed = (struct strbuf){ 0 };
	}
	sample_take(sample, moment->vm, setup->subject->program);
	sample->to = MAX(sample->from,
			 MAX(end_of_sample(viewer, moment), viewer->start) - viewer->start);
	if (setup->namer) {
		sample_share(sample, setup->namer);
	} else {
		sample->names = setup->host;
		sample_label(sample);
		view_thread_wait(setup->thread, REPLAY_BACKLOG);
	}
	view_thread_send(setup->thread, sample);
	*sample = (struct sample){ .from = sample->to, .share_read = sample->share_read };
}

static bool views_are_behind(const struct viewer *viewer)
{
	return !viewer->setup.subject->is_replay &&
	       view_thread_backlog(viewer->setup.thread) > largest_backlog(viewer);
}

static uint64_t advance(struct printer *printer, const struct moment *moment)
{
	struct viewer *viewer = viewer_of(printer);
	uint64_t due = UINT64_MAX;

	if (moment->kind == MOMENT_FIRST) {
		viewer->vm = moment->vm;
		viewer->start = moment->time;
		vm_keep_changes(moment->vm);
	}
	if (moment->kind == MOMENT_DUE && views_are_behind(viewer))
		hold_sample(viewer);
	else
		send_sample(viewer, moment);

	uint64_t elapsed = MAX(moment->time, viewer->start) - viewer->start;

	for (size_t i = 0; i < viewer->setup.view_count; i++)
		due = MIN(due, pace_next(&viewer->setup.views[i]->history.pace, elapsed));
	return __builtin_add_overflow(due, viewer->start, &due) ? UINT64_MAX : due;
}

static void note_progress(struct printer *printer, UNUSED uint64_t records, double share)
{
	viewer_of(printer)->sample.share_read = share;
}

static void pass_record(struct printer *printer, const struct clause_record *record)
{
	struct viewer *viewer = viewer_of(printer);

	if (!viewer->exit_time && vm_has_exited(viewer->vm, NULL))
		viewer->exit_time = record->timestamp;
	viewer->wrapper.next->begin_record(viewer->wrapper.next, record);
}

static void pass_item(struct printer *printer, const struct item *item)
{
	struct viewer *viewer = viewer_of(printer);

	if (item->kind != ITEM_PRINTA || !viewer->setup.hides_printa)
		viewer->wrapper.next->item(viewer->wrapper.next, item);
}

static void count_error(struct printer *printer, const struct clause_error *error)
{
	struct viewer *viewer = viewer_of(printer);

	viewer->sample.activity[ACTIVITY_ERRORS] += error->repeats ?: 1;
	viewer->wrapper.next->error(viewer->wrapper.next, error);
}

static void count_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
			const char *advice)
{
	struct viewer *viewer = viewer_of(printer);

	viewer->sample.activity[ACTIVITY_DROPS] += count;
	viewer->wrapper.next->drops(viewer->wrapper.next, kind, cpu, count, advice);
}

static int flush(struct printer *printer, struct diag *diag)
{
	struct viewer *viewer = viewer_of(printer);

	if (viewer->wrapper.next->flush(viewer->wrapper.next, diag) < 0)
		return -1;
	return view_thread_check(viewer->setup.thread, diag);
}

/* From then on they are only read, which two threads may do. */
static void load_kernel_symbols(const struct program *program, struct host *host)
{
	vec_each(aggregation, &program->aggregations)
		for (size_t i = 0; i < (*aggregation)->key_count; i++)
			if (type_has_kernel_frames((*aggregation)->key_types[i]))
				host->name_address(host, 0, 0);
}

struct printer *viewer_create(const struct viewer_setup *setup, struct printer *next)
{
	struct viewer *viewer = xmalloc(sizeof(*viewer));
	struct printer *printer = &viewer->wrapper.printer;

	*viewer = (struct viewer){ wrapper_around(next), .setup = *setup };
	load_kernel_symbols(setup->subject->program, setup->host);
	printer->advance = advance;
	printer->progress = note_progress;
	printer->begin_record = pass_record;
	printer->item = pass_item;
	if (setup->hides_summary)
		printer->summary = NULL;
	printer->error = count_error;
	printer->drops = count_drops;
	printer->flush = flush;
	return printer;
}
