#include "backend-tracefs/engine/replay.h"

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/engine/captured_facts.h"
#include "backend-tracefs/engine/window.h"
#include "backend-tracefs/system/recorded_system.h"

typedef VEC(struct record_source *) source_list;

/* The kernel's records are left unread if the saved firings are all that the plan needs. */
static void list_sources(const struct recording *recording, const struct saved_firings *saved,
			 const struct run *run, source_list *sources)
{
	if (!saved || run->plan->taps.count || run->observer)
		vec_each(source, &recording->sources)
			vec_push(sources, *source);
	if (saved)
		vec_push(sources, saved->source);
}

/* Whether --to is what ended the run. */
static bool has_reached_limit(struct event_loop *loop, const struct run *run,
			      const struct run_request *request)
{
	uint64_t next;

	return request->window.to && !*request->interrupted && !vm_has_exited(run->vm, NULL) &&
	       event_loop_peek(loop, &next) && next >= request->window.to;
}

static void play(struct event_loop *loop, struct saved_firings *saved, struct run *run,
		 const struct run_request *request, struct diag *diag)
{
	uint64_t time = 0;

	if (saved)
		time = saved->start(saved, diag);
	else
		event_loop_peek(loop, &time);
	if (window_enter(request->window, loop, run, &time, diag) < 0)
		return;
	event_loop_begin(loop, time);
	event_loop_run(loop, request->window.to ? request->window.to - 1 : UINT64_MAX);
	time = event_loop_time(loop);
	if (has_reached_limit(loop, run, request))
		time = request->window.to;
	else if (saved && !*request->interrupted)
		saved->stop(saved, &time, diag);
	run_report_missed(run, run->missed_count,
			  "calls were nested too deeply for the graph tracer");
	event_loop_end(loop, time);
}

int replay_with(struct driver *driver, struct saved_firings *saved, struct run *run,
		const struct run_request *request, struct diag *diag)
{
	const struct recording *recording = recorded_system_recording(driver->backend->system);
	struct printer *printer = run->printer;
	source_list sources = { 0 };

	if (recording->lacks.time && (request->window.from || request->window.to))
		return diag_fail(diag, "--from and --to cannot be used: %s", recording->lacks.time);
	vec_each(warning, &recording->warnings)
		printer->notice(printer, *warning);
	if (locate_captures(run->plan, diag) < 0)
		return -1;
	list_sources(recording, saved, run, &sources);

	struct event_loop *loop = event_loop_create(
		&(struct loop_setup){ driver->backend, run, sources.items, sources.count,
				      .interrupted = request->interrupted },
		diag);

	request->started(request->context);
	backend_seed(driver->backend, run);
	play(loop, saved, run, request, diag);
	event_loop_free(loop);
	vec_free(&sources);
	return printer->flush(printer, diag) < 0 || diag_failed(diag) ? -1 : 0;
}

static int replay(struct driver *driver, struct run *run, const struct run_request *request,
		  struct diag *diag)
{
	return replay_with(driver, NULL, run, request, diag);
}

struct driver *replay_driver_create(const struct options *options, struct recording *recording,
				    const char *machine)
{
	struct system *system = recorded_system_create(options, recording, machine);
	struct driver *driver = driver_create(backend_create(system, captured_fbt_provider_create));

	captured_facts_add(driver->backend, recording);
	driver->run = replay;
	return driver;
}
