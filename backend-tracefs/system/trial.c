#include "backend-tracefs/system/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/live_catalog.h"

static bool take_step(struct trial *trial, struct step step)
{
	struct steps steps = { 0 };

	if (diag_failed(trial->diag))
		return false;
	steps_add(&steps, PHASE_DEFINE, step);

	bool is_taken = journal_run(trial->journal, &steps, PHASE_DEFINE, trial->diag) == 0;

	steps_free(&steps);
	return is_taken;
}

const char *trial_define(struct trial *trial, const char *kind, const char *definition)
{
	const char *name = arena_printf(&trial->arena, "%s_%u", trial->group, ++trial->name_count);
	autofree char *text = xasprintf("%s:%s/%s %s", kind, trial->group, name, definition);
	autofree char *undo = xasprintf("-:%s/%s", trial->group, name);
	const char *file = tracing_has_dynamic_events(trial->tracefs) ? "dynamic_events"
			   : *definition == '/'			      ? "uprobe_events"
								      : "kprobe_events";

	return take_step(trial, (struct step){ STEP_APPEND, file, text, .undo = undo }) ? name
											: NULL;
}

static void write_in_instance(struct trial *trial, const char *file, const char *text)
{
	autofree char *path = xasprintf("%s/%s", trial->instance, file);

	take_step(trial, (struct step){ STEP_WRITE, path, .text = text });
}

static void need_instance(struct trial *trial)
{
	if (trial->instance)
		return;

	autofree char *pid = xasprintf("%d", getpid());

	trial->instance = arena_printf(&trial->arena, "instances/%s_trial", trial->group);
	take_step(trial, (struct step){ STEP_MKDIR, .path = trial->instance });
	write_in_instance(trial, "trace_options", "nostacktrace");
	write_in_instance(trial, "set_event_pid", pid);
}

void trial_write(struct trial *trial, const char *file, const char *text)
{
	need_instance(trial);
	write_in_instance(trial, file, text);
}

void trial_trigger(struct trial *trial, const char *event_path, const char *text)
{
	need_instance(trial);

	autofree char *path = xasprintf("%s/events/%s/trigger", trial->instance, event_path);
	autofree char *undo = xasprintf("!%s", text);

	take_step(trial, (struct step){ STEP_APPEND, path, text, .undo = undo });
}

const struct event_format *trial_event(struct trial *trial, const char *system, const char *name)
{
	return diag_failed(trial->diag)
		       ? NULL
		       : trial->catalog->find(trial->catalog, system, name, trial->diag);
}

const struct event_format *trial_enable(struct trial *trial, const char *system, const char *name)
{
	if (diag_failed(trial->diag))
		return NULL;

	autofree char *file = xasprintf("events/%s/%s/enable", system, name);

	trial_write(trial, file, "1");
	return trial_event(trial, system, name);
}

const struct event_format *trial_probe(struct trial *trial, const char *kind, const char *format,
				       ...)
{
	va_list arguments;

	va_start(arguments, format);

	autofree char *definition = xvasprintf(format, arguments);

	va_end(arguments);
	return trial_enable(trial, trial->group, trial_define(trial, kind, definition));
}

static void keep_records(struct trial *trial, struct record_source *source)
{
	struct record_batch batch;

	while (source->next(source, &batch, trial->diag) == SOURCE_BATCH) {
		for (size_t i = 0; i < batch.count; i++) {
			struct record record = batch.records[i];

			record.data = arena_copy(&trial->arena, record.data, record.size);
			vec_push(&trial->records, record);
		}
	}
}

void trial_drain(struct trial *trial)
{
	if (!trial->sources.count && !diag_failed(trial->diag)) {
		autofree char *folder = tracing_path(trial->tracefs, trial->instance);

		ring_sources_open(folder, 0, &trial->sources, trial->diag);
	}
	vec_each(source, &trial->sources)
		if (!diag_failed(trial->diag))
			keep_records(trial, &(*source)->source);
}

void trial_collect(struct trial *trial)
{
	trial_write(trial, "tracing_on", "0");
	trial_drain(trial);
}

const struct record *trial_record(const struct trial *trial, const struct event_format *event)
{
	vec_each(record, &trial->records)
		if (event && event_field_value(&event->common_type, record->data) == event->id)
			return record;
	return NULL;
}

int64_t trial_value(const struct record *record, const struct event_format *event,
		    const char *field)
{
	return event_field_value(event_field_find(event, field), record->data);
}

bool trial_has_text(const struct record *record, const struct event_format *event,
		    const char *field, const char *text)
{
	uint32_t size;
	const uint8_t *bytes = event_field_bytes(event_field_find(event, field), record->data,
						 record->size, &size);

	return bytes && size > strlen(text) && !memcmp(bytes, text, strlen(text) + 1);
}

/* The report is the verdict in one byte, and then the error. The child's memory goes with it. */
static void run_child(struct tracefs_instance *tracefs, trial_body *body, const void *subject,
		      int report)
{
	struct diag diag = { 0 };
	struct trial trial = { tracefs, journal_open_for_trial(tracefs, &diag),
			       live_catalog_create(tracefs), xasprintf(RUN_PREFIX "%d", getpid()),
			       .diag = &diag };
	enum verdict verdict = trial.journal && body(&trial, subject) ? VERDICT_PASS : VERDICT_FAIL;

	vec_each(source, &trial.sources)
		(*source)->close(*source);
	/* What cannot be removed is no reason to doubt the verdict, and the next run tries again.
	 */
	journal_close(trial.journal, &(struct diag){ 0 });
	dprintf(report, "%c%s", diag_failed(&diag) ? NO_VERDICT : verdict, strbuf_text(&diag.text));
	_exit(0);
}

enum verdict trial_hold(struct tracefs_instance *tracefs, trial_body *body, const void *subject,
			struct diag *diag)
{
	int ends[2] = { -1, -1 };
	pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	STRBUF(report);

	if (!child)
		run_child(tracefs, body, subject, ends[1]);
	if (child < 0)
		diag_errno(diag, "cannot start a process");
	close_variable(&ends[1]);
	if (child > 0) {
		strbuf_read_fd(&report, ends[0], LARGEST_KERNEL_FILE);
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	}
	close_variable(&ends[0]);
	if (report.length && report.bytes[0] != NO_VERDICT)
		return report.bytes[0];

	const char *error = report.length ? report.bytes + 1 : "its process was killed";

	diag_fail(diag, "%.*s", (int)strcspn(error, "\n"), error);
	return NO_VERDICT;
}
