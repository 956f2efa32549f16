#include "backend-tracefs/engine/window.h"

#include "dcore/base/period.h"

/* Stands in for a run's sinks and printer. */
struct curtain {
	struct sink sink, *sinks;
	struct printer silent, *printer;
	unsigned gap_buffers;
};

static void drop_firing(UNUSED struct sink *sink, UNUSED struct run *run,
			UNUSED const struct firing *firing)
{
}

static void note_loss(struct sink *sink, UNUSED struct run *run, struct firing_loss loss)
{
	if (loss.kind == LOSS_GAP)
		CONTAINER_OF(sink, struct curtain, sink)->gap_buffers = loss.buffers;
}

static void draw_curtain(struct curtain *curtain, struct run *run)
{
	*curtain = (struct curtain){
		{ drop_firing, .lose = note_loss }, run->sinks, silent_printer(), run->printer, 0
	};
	run->sinks = &curtain->sink;
	run->printer = &curtain->silent;
}

static void open_curtain(const struct curtain *curtain, struct run *run)
{
	run_report_drops(run);
	run->missed_count = 0;
	run->sinks = curtain->sinks;
	run->printer = curtain->printer;
}

static void skip_to(struct event_loop *loop, struct run *run, uint64_t from)
{
	struct curtain curtain;

	draw_curtain(&curtain, run);
	run->start_time = from;
	event_loop_skip_to(loop, from);
	open_curtain(&curtain, run);
	if (curtain.gap_buffers)
		run_lose(run, (struct firing_loss){ LOSS_GAP, curtain.gap_buffers });
}

/* For -x lookback. */
static void rehearse(struct event_loop *loop, struct run *run, uint64_t start, uint64_t from)
{
	struct curtain curtain;

	draw_curtain(&curtain, run);
	run->sinks = curtain.sinks;
	run->start_time = start;
	vm_start_afresh(run->vm, &curtain.silent);
	event_loop_skip_to(loop, from);
	open_curtain(&curtain, run);
	vm_start_afresh(run->vm, run->printer);
}

int window_enter(struct time_window window, struct event_loop *loop, struct run *run,
		 uint64_t *time, struct diag *diag)
{
	uint64_t next;

	if (window.to && window.to <= *time)
		return diag_fail(diag, "--to is too early: the recording begins at " SECONDS_FORMAT,
				 SECONDS_ARGS(*time));
	if (window.from <= *time)
		return 0;
	if (run->plan->program->options->lookback)
		rehearse(loop, run, *time, window.from);
	else
		skip_to(loop, run, window.from);
	if (!vm_has_exited(run->vm, NULL) && !event_loop_peek(loop, &next)) {
		run->start_time = 0;
		return diag_fail(diag, "--from is too late: the recording ends at " SECONDS_FORMAT,
				 SECONDS_ARGS(event_loop_time(loop)));
	}
	*time = window.from;
	return 0;
}
