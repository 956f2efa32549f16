#include "viz/viewer.h"

#include <sys/param.h>

#include "viz/relay.h"

struct viewer {
	struct relay relay;
	struct viewer_setup setup;
	struct vm *vm;
	uint64_t start;
	uint64_t exit_time;   /* 0 until exit() has run */
	struct sample sample; /* the one under way */
};

static struct viewer *viewer_of(struct printer *printer)
{
	return CONTAINER_OF(printer, struct viewer, relay.printer);
}

/* The VM counts nothing after exit(), however late END comes. The kernel goes on. */
static uint64_t end_of_sample(const struct viewer *viewer, const struct moment *moment)
{
	bool has_stopped = viewer->exit_time && !viewer->sample.activity[ACTIVITY_KERNEL_UPDATES];

	return has_stopped ? viewer->exit_time : moment->time;
}

static void send_sample(struct viewer *viewer, const struct moment *moment)
{
	const struct viewer_setup *setup = &viewer->setup;
	struct sample *sample = &viewer->sample;
	DIAG(lost_output); /* the run reports it at its own next flush */

	sample->is_last = moment->kind == MOMENT_LAST;
	sample_take(sample, moment->vm, setup->subject->program, setup->host);
	sample->to = MAX(sample->from,
			 MAX(end_of_sample(viewer, moment), viewer->start) - viewer->start);
	if (setup->printed || sample->is_last)
		viewer->relay.next->flush(viewer->relay.next, &lost_output);
	if (setup->printed) {
		sample->text = *setup->printed;
		*setup->printed = (struct strbuf){ 0 };
	}
	stage_send(setup->stage, sample, setup->subject->is_replay);
	*sample = (struct sample){ .from = sample->to, .share_read = sample->share_read };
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
	send_sample(viewer, moment);
	for (size_t i = 0; i < viewer->setup.view_count; i++)
		due = MIN(due,
			  pace_next(&viewer->setup.views[i]->ledger.pace, viewer->sample.from));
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
	viewer->relay.next->begin_record(viewer->relay.next, record);
}

static void pass_item(struct printer *printer, const struct item *item)
{
	struct viewer *viewer = viewer_of(printer);

	if (item->kind != ITEM_PRINTA || !viewer->setup.hides_printa)
		viewer->relay.next->item(viewer->relay.next, item);
}

static void pass_summary(struct printer *printer, struct aggregation_snapshot *const *snapshots,
			 size_t count)
{
	struct viewer *viewer = viewer_of(printer);

	if (!viewer->setup.hides_summary)
		viewer->relay.next->summary(viewer->relay.next, snapshots, count);
}

static void count_error(struct printer *printer, const struct clause_error *error)
{
	struct viewer *viewer = viewer_of(printer);

	viewer->sample.activity[ACTIVITY_ERRORS]++;
	viewer->relay.next->error(viewer->relay.next, error);
}

static void count_drops(struct printer *printer, enum drop_kind kind, int cpu, uint64_t count,
			const char *advice)
{
	struct viewer *viewer = viewer_of(printer);

	viewer->sample.activity[ACTIVITY_DROPS] += count;
	viewer->relay.next->drops(viewer->relay.next, kind, cpu, count, advice);
}

static int flush(struct printer *printer, struct diag *diag)
{
	struct viewer *viewer = viewer_of(printer);

	if (viewer->relay.next->flush(viewer->relay.next, diag) < 0)
		return -1;
	return stage_check(viewer->setup.stage, diag);
}

/* Keys are named while tracing, when the pause to read the kernel's symbols would lose records. */
static void load_symbols(const struct program *program, struct host *host)
{
	vec_each(aggregation, &program->aggregations) {
		for (size_t i = 0; i < (*aggregation)->key_count; i++) {
			const struct type *type = (*aggregation)->key_types[i];

			if (type->kind == TYPE_STACK ||
			    (type->kind == TYPE_SYMBOL && !type->is_user))
				host->name_address(host, 0, 0);
		}
	}
}

struct printer *viewer_create(const struct viewer_setup *setup, struct printer *next)
{
	struct viewer *viewer = xmalloc(sizeof(*viewer));
	struct printer *printer = &viewer->relay.printer;

	*viewer = (struct viewer){ relay_to(next), .setup = *setup };
	load_symbols(setup->subject->program, setup->host);
	printer->advance = advance;
	printer->progress = note_progress;
	printer->begin_record = pass_record;
	printer->item = pass_item;
	printer->summary = pass_summary;
	printer->error = count_error;
	printer->drops = count_drops;
	printer->flush = flush;
	return printer;
}
