/* replay.c - runs a plan over a recording. */
#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/engine/event_loop.h"
#include "backend-tracefs/engine/run.h"
#include "backend-tracefs/record/player.h"

typedef VEC(struct record_source *) source_list;

/* The kernel's records are left unread if the saved firings are all that the plan needs. */
static void list_sources(const struct run *run, source_list *sources)
{
	struct player *player = run->backend->player;

	if (!player || run->plan->taps.count)
		vec_each(source, &run->backend->system.recording->sources)
			vec_push(sources, *source);
	if (player)
		vec_push(sources, player_source(player));
}

static void play(const struct run *run, struct event_loop *loop, struct diag *diag)
{
	struct player *player = run->backend->player;
	uint64_t time = 0;

	if (player)
		time = player_start(player, diag);
	else
		event_loop_peek(loop, &time);
	event_loop_begin(loop, time);
	event_loop_run(loop, UINT64_MAX);
	time = event_loop_time(loop);
	if (player && !*run->interrupted)
		player_stop(player, &time, diag);
	if (run->plan->missed_count)
		run->plan->printer->drops(run->plan->printer, DROP_RECORD, -1,
					  run->plan->missed_count,
					  "calls were nested too deeply for the graph tracer");
	event_loop_end(loop, time);
}

int run_replay(const struct run *run, struct diag *diag)
{
	struct printer *printer = run->plan->printer;
	source_list sources = { 0 };

	vec_each(warning, &run->backend->system.recording->warnings)
		printer->notice(printer, *warning);
	if (locate_captures(run->plan, diag) < 0)
		return -1;
	list_sources(run, &sources);

	struct event_loop *loop = event_loop_create(run->backend, run->plan, sources.items,
						    sources.count, run->interrupted, diag);

	run->started(run->context);
	backend_seed(run->backend);
	play(run, loop, diag);
	event_loop_free(loop);
	vec_free(&sources);
	return printer->flush(printer, diag) < 0 || diag_failed(diag) ? -1 : 0;
}
