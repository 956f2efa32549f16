/* timeline.c - hands each record to its drawer, and stops the drawing at gaps. */
#include "viz/timeline/timeline.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/capture/observer.h"
#include "backend-tracefs/stream/byte_order.h"
#include "dcore/output/stream.h"
#include "viz/timeline/drawers.h"
#include "viz/timeline/output_marks.h"

/* Several files may be replayed at once, each with ids of its own. */
struct event_key {
	uint64_t catalog, id;
};

struct timeline {
	struct observer observer;
	struct timeline_request request;
	struct canvas canvas;
	struct table
		formats; /* of struct drawer, by struct event_key; `draw` is set on first use */
	VEC(const struct catalog *) catalogs; /* whose formats those are */
	uint64_t record_count, unknown_count, first_time;
	struct owner *ending_gap; /* the CPU whose gap the next record ends */
};

static struct timeline *timeline_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct timeline, observer);
}

static void list_formats(struct timeline *timeline, struct catalog *catalog)
{
	event_name_list names = { 0 };
	DIAG(ignored); /* the replay reports a damaged format */

	vec_each(known, &timeline->catalogs)
		if (*known == catalog)
			return;
	vec_push(&timeline->catalogs, catalog);
	catalog->list(catalog, "*", &names, &ignored);
	vec_each(name, &names) {
		const struct event_format *format =
			catalog->find(catalog, name->system, name->name, &ignored);
		struct event_key key = { (uintptr_t)catalog, format ? format->id : 0 };

		if (format)
			*(struct drawer *)table_insert(&timeline->formats, &key, sizeof(key),
						       NULL) = (struct drawer){ .format = format };
	}
	vec_free(&names);
}

static const struct drawer *drawer_of(struct timeline *timeline, struct catalog *catalog,
				      const struct record *record)
{
	const struct driver *driver = timeline->request.driver;

	if (!catalog || record->size < sizeof(uint16_t))
		return NULL;
	list_formats(timeline, catalog);

	struct event_key key = { (uintptr_t)catalog, load_16(record->data, catalog->is_swapped) };
	struct drawer *drawer = table_find(&timeline->formats, &key, sizeof(key));

	if (drawer && !drawer->draw)
		*drawer = drawer_choose(driver->backend->system, driver->host, drawer->format);
	return drawer && record->size >= drawer->format->fixed_size ? drawer : NULL;
}

/* Any thread that is not running elsewhere may come to this CPU unseen. */
static void open_gap(struct canvas *canvas, struct owner *cpu)
{
	struct owner *thread = canvas_thread(canvas, cpu->partner);

	if (cpu->open_gaps++)
		return;
	cpu->gap_start = canvas->now;
	owner_cut(canvas, cpu);
	if (thread)
		owner_cut(canvas, thread);
	if (canvas->cpus_in_gap++)
		return;
	canvas_cut_threads(canvas, false);
	async_slices_cut(canvas);
	counters_cut(canvas);
}

/* One that was open before the first record began with that. */
static void draw_gap(struct timeline *timeline, struct owner *cpu)
{
	struct canvas *canvas = &timeline->canvas;
	uint64_t start = cpu->gap_start ?: timeline->first_time;

	if (trace_events_shows(&canvas->events, start, canvas->now))
		trace_slice(
			&canvas->events, canvas_track(canvas, cpu, LANE_RUNNING),
			&(struct slice){ "gap", "events were lost", start, .end = canvas->now });
}

static void set_gap(struct observer *observer, const struct record_source *source, bool is_open)
{
	struct timeline *timeline = timeline_of(observer);
	struct owner *cpu = canvas_cpu(&timeline->canvas, source->cpu);

	if (cpu && is_open)
		open_gap(&timeline->canvas, cpu);
	else
		timeline->ending_gap = cpu;
}

static void see(struct observer *observer, const struct record_source *source,
		const struct record *record)
{
	struct timeline *timeline = timeline_of(observer);
	struct canvas *canvas = &timeline->canvas;
	const struct drawer *drawer = drawer_of(timeline, source->catalog, record);
	struct owner *cpu = canvas_cpu(canvas, source->cpu), *mended = timeline->ending_gap;

	if (!timeline->record_count++)
		timeline->first_time = record->timestamp;
	canvas_advance(canvas, record->timestamp);
	timeline->ending_gap = NULL;
	if (mended && !--mended->open_gaps) {
		draw_gap(timeline, mended);
		canvas->cpus_in_gap--;
	}
	if (!drawer || !cpu) {
		timeline->unknown_count++;
		return;
	}
	drawer->draw(canvas,
		     &(struct drawn_event){ drawer, record, cpu,
					    (int32_t)event_field_value(&drawer->format->common_pid,
								       record->data) });
}

struct timeline *timeline_create(const struct timeline_request *request)
{
	struct timeline *timeline = xmalloc(sizeof(*timeline));

	*timeline =
		(struct timeline){ { see, set_gap }, *request, .formats = TABLE_OF(struct drawer) };
	canvas_init(&timeline->canvas, request->driver->backend->context.tasks);
	timeline->canvas.events.from = request->from;
	timeline->canvas.events.to = request->to ?: UINT64_MAX;
	return timeline;
}

struct printer *timeline_printer_create(struct timeline *timeline, struct printer *next)
{
	return output_marks_create(&timeline->canvas, timeline->request.options,
				   timeline->request.driver->host, next);
}

int timeline_plan(struct timeline *timeline, struct plan *plan, struct diag *diag)
{
	struct tasks *tasks = timeline->canvas.tasks;
	bool has_call_numbers = system_event(plan->system, "raw_syscalls", "sys_enter");

	return tasks_follow(tasks, plan, TASK_BASICS | (has_call_numbers ? TASK_BITS : 0), diag);
}

int timeline_begin(struct timeline *timeline, struct run *run, struct diag *diag)
{
	const char *path = timeline->request.path;
	struct trace_events *events = &timeline->canvas.events;
	struct stat status;

	if (counters_open(&timeline->canvas.counters, diag) < 0)
		return -1;
	if ((stat(path, &status) == 0 && S_ISREG(status.st_mode) && truncate(path, 0) < 0) ||
	    !(events->out = output_open(path, timeline->request.interrupted)))
		return diag_errno(diag, "cannot write %s", path);
	trace_events_begin(events);
	trace_name_process(events, MACHINE_PID, "CPUs");
	run->observer = &timeline->observer;
	return 0;
}

static void mention(struct printer *printer, uint64_t count, const char *what)
{
	autofree char *text = xasprintf("the timeline leaves out %" PRIu64 " %s", count, what);

	if (count)
		printer->notice(printer, text);
}

int timeline_finish(struct timeline *timeline, struct printer *printer, struct diag *diag)
{
	struct canvas *canvas = &timeline->canvas;
	struct owner *owner;

	if (!canvas->events.out)
		return 0;
	table_each(owner, &canvas->cpus) {
		owner_cut(canvas, owner);
		if (owner->open_gaps)
			draw_gap(timeline, owner);
	}
	canvas_cut_threads(canvas, true);
	async_slices_cut(canvas);
	if (counters_draw(canvas, diag) < 0)
		return -1;
	mention(printer, canvas->left_out,
		"of the slices, whose ends were not recorded or which are nested too deeply");
	mention(printer, timeline->unknown_count, "of the records, which are of no known event");
	if (!timeline->record_count)
		printer->notice(printer,
				"the timeline has no kernel events, since the file has none");
	if (trace_events_end(&canvas->events) < 0)
		return diag_errno(diag, "cannot write %s", timeline->request.path);
	return 0;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	if (timeline->canvas.events.out)
		trace_events_end(&timeline->canvas.events);
	canvas_free(&timeline->canvas);
	table_free(&timeline->formats);
	vec_free(&timeline->catalogs);
	free(timeline);
}
