#include "backend-tracefs/engine/event_loop.h"

#include <sys/param.h>

#include "backend-tracefs/capture/assembler.h"
#include "backend-tracefs/capture/observer.h"

#include "backend-tracefs/stream/live_source.h"
#include "dcore/probe/builtin.h"

/* In a recording, a longer silence than this many ticks is taken for a damaged timestamp. */
enum {
	LONGEST_SILENCE = 10 * 1000 * 1000
};

enum {
	PROGRESS_STEP = 256 /* records */
};

struct tick {
	const struct enabled_probe *probe;
	uint64_t period, due;
};

struct source_loss {
	uint64_t count; /* since the last report */
	bool has_uncounted;
	bool is_in_gap; /* its records are missing from its last one up to its next */
};

struct event_loop {
	struct backend *backend;
	struct run *run;
	bool is_live, has_begun;
	struct record_source *const *sources;
	size_t source_count;
	struct source_loss *losses; /* by source */
	int open_gaps;
	bool has_consumers; /* sources that run their own records */
	struct assembler *assembler;
	struct merge *merge;
	VEC(struct tick) ticks;
	uint64_t printer_due;
	uint64_t record_count;
	uint64_t last_limit;
	bool tables_need_seed;
	const volatile sig_atomic_t *interrupted;
	void (*attend)(void *context);
	void *context;
	struct diag *diag;
};

/* A live run goes on to the present when interrupted; a replay has no present. */
static bool should_stop(const struct event_loop *loop)
{
	return *loop->run->has_exited || (*loop->interrupted && !loop->is_live);
}

/* Slow clauses or a slow terminal can put the present minutes away. */
static void heed_impatience(struct event_loop *loop)
{
	loop->run->skips_firings = *loop->interrupted == INTERRUPTED_AGAIN && loop->is_live;
}

static void report_progress(struct event_loop *loop)
{
	double size = 0, read = 0;

	for (size_t i = 0; i < loop->source_count; i++) {
		size += (double)loop->sources[i]->size;
		read += (double)MIN(loop->sources[i]->size_read, loop->sources[i]->size);
	}
	if (size > 0 && loop->run->printer->progress)
		loop->run->printer->progress(loop->run->printer, loop->record_count, read / size);
}

static bool keeps_tables(const struct event_loop *loop, const struct record_source *source)
{
	return loop->is_live && !source->consume &&
	       loop->run->plan->instances.items[source->buffer]->keeps_tables;
}

/* Among the tables' records are the ends of threads, whose variables must go with them. */
static unsigned buffers_of(const struct event_loop *loop, const struct record_source *source)
{
	if (!loop->is_live || keeps_tables(loop, source))
		return ALL_BUFFERS;
	return source->consume ? PERF_BUFFERS : FTRACE_BUFFERS;
}

static void set_gap(struct event_loop *loop, size_t source, bool is_in_gap)
{
	if (loop->losses[source].is_in_gap == is_in_gap)
		return;
	loop->losses[source].is_in_gap = is_in_gap;
	loop->open_gaps += is_in_gap ? 1 : -1;
	if (loop->run->observer && !loop->sources[source]->consume)
		loop->run->observer->set_gap(loop->run->observer, loop->sources[source], is_in_gap);
	(is_in_gap ? run_open_gap : run_close_gap)(loop->run,
						   buffers_of(loop, loop->sources[source]));
}

/* Whether the assembler can have each record with nothing done first. */
static bool is_uneventful(const struct event_loop *loop)
{
	return !loop->open_gaps && !loop->has_consumers && !loop->run->observer &&
	       !loop->run->plan->program->options->noshortcuts;
}

/* Takes those at the start that are one source's, and returns how many. */
static size_t take_from_one_source(struct event_loop *loop, const struct merged_record *records,
				   size_t most)
{
	struct record_source *source = loop->sources[records->source];
	struct observer *observer = source->consume ? NULL : loop->run->observer;
	size_t count = 1;

	while (count < most && !observer && records[count].source == records->source)
		count++;
	set_gap(loop, records->source, false);
	if (observer)
		observer->see(observer, source, records->record);
	if (!source->consume)
		return assembler_take(loop->assembler, records, count);
	source->consume(source, records->record, count);
	return count;
}

static void note_progress(struct event_loop *loop, size_t count)
{
	loop->record_count += count;
	if (loop->record_count % PROGRESS_STEP >= count && !loop->run->pause_due)
		return;
	report_progress(loop);
	if (loop->attend)
		loop->attend(loop->context);
}

static size_t take(void *context, const struct merged_record *records, size_t count)
{
	struct event_loop *loop = context;
	size_t done = 0;

	heed_impatience(loop);
	do {
		run_begin_batch(loop->run);

		size_t taken =
			is_uneventful(loop)
				? assembler_take(loop->assembler, records + done, count - done)
				: take_from_one_source(loop, records + done, count - done);

		run_end_batch(loop->run);
		note_progress(loop, taken);
		done += taken;
	} while (done < count && !should_stop(loop));
	return should_stop(loop) ? done : 0;
}

static void lost(void *context, size_t source, uint64_t count)
{
	struct event_loop *loop = context;

	assembler_interrupt(loop->assembler, source);
	if (loop->has_begun)
		set_gap(loop, source, true);
	loop->losses[source].count += count;
	loop->losses[source].has_uncounted |= !count && !loop->is_live;
	if (keeps_tables(loop, loop->sources[source])) {
		loop->backend->tables_whole_from = UINT64_MAX;
		loop->tables_need_seed = true;
	}
}

static void fail(void *context, size_t source)
{
	set_gap(context, source, true);
}

struct event_loop *event_loop_create(const struct loop_setup *setup, struct diag *diag)
{
	size_t count = setup->source_count;
	struct event_loop *loop = xmalloc(sizeof(*loop));

	*loop = (struct event_loop){
		.backend = setup->backend,
		.run = setup->run,
		.is_live = setup->is_live,
		.sources = setup->sources,
		.source_count = count,
		.losses = xcalloc(count, sizeof(*loop->losses)),
		.assembler = assembler_create(setup->run, count),
		.merge = merge_create(setup->sources, count,
				      (struct merge_consumer){ take, lost, fail, loop }, diag),
		.interrupted = setup->interrupted,
		.attend = setup->attend,
		.context = setup->context,
		.diag = diag,
	};
	for (size_t i = 0; i < count; i++)
		loop->has_consumers |= loop->sources[i]->consume != NULL;
	return loop;
}

void event_loop_free(struct event_loop *loop)
{
	if (!loop)
		return;
	merge_free(loop->merge);
	assembler_free(loop->assembler);
	vec_free(&loop->ticks);
	free(loop->losses);
	free(loop);
}

/* These probes run as the tracer's own thread, on the first CPU that is traced. */
static void fire_builtin(struct event_loop *loop, const struct enabled_probe *probe, uint64_t time)
{
	struct firing firing = {
		.probe = probe,
		.timestamp = time,
		.cpu = MAX(loop->run->plan->program->options->cpu, 0),
		.tid = loop->run->plan->tracer_pid,
		.reads_live = true,
	};

	if (probe)
		run_fire_builtin(loop->run, &firing);
}

static void advance_printer(struct event_loop *loop, struct moment moment)
{
	struct printer *printer = loop->run->printer;

	moment.vm = loop->run->vm;
	loop->printer_due = printer->advance ? printer->advance(printer, &moment) : UINT64_MAX;
}

/* A capture's oldest events are often overwritten. Those before the run's start are not missing. */
static void open_first_gaps(struct event_loop *loop, uint64_t start)
{
	for (size_t i = 0; i < loop->source_count; i++)
		if ((loop->losses[i].count || loop->losses[i].has_uncounted) &&
		    merge_source_time(loop->merge, i) > start)
			set_gap(loop, i, true);
	loop->has_begun = true;
}

void event_loop_skip_to(struct event_loop *loop, uint64_t time)
{
	uint64_t first;

	if (event_loop_peek(loop, &first))
		open_first_gaps(loop, first);
	merge_run(loop->merge, time - 1);
	for (size_t i = 0; i < loop->source_count; i++) {
		assembler_take_drops(loop->assembler, i);
		if (!loop->losses[i].is_in_gap)
			loop->losses[i] = (struct source_loss){ 0 };
	}
}

void event_loop_begin(struct event_loop *loop, uint64_t time)
{
	vec_each(probe, &loop->run->plan->program->probes) {
		uint64_t period = probe_tick_period((*probe)->probe);

		if (period)
			vec_push(&loop->ticks, (struct tick){ *probe, period, time + period });
	}
	loop->run->start_time = time;
	open_first_gaps(loop, time);
	advance_printer(loop, (struct moment){ .time = time, .kind = MOMENT_FIRST });
	fire_builtin(loop, program_find_probe(loop->run->plan->program, PROBE_BEGIN), time);
}

bool event_loop_peek(struct event_loop *loop, uint64_t *time)
{
	merge_refresh(loop->merge);
	return merge_next_time(loop->merge, time);
}

/* Of ticks that are due together, the one that the program names first. */
static struct tick *next_tick(const struct event_loop *loop)
{
	struct tick *next = NULL;

	vec_each(tick, &loop->ticks)
		if (!next || tick->due < next->due)
			next = tick;
	return next;
}

uint64_t event_loop_next_tick(const struct event_loop *loop)
{
	const struct tick *tick = next_tick(loop);

	return MIN(tick ? tick->due : UINT64_MAX, loop->printer_due);
}

static bool is_due_in_recording(struct event_loop *loop, const struct tick *tick)
{
	uint64_t next;

	if (!merge_next_time(loop->merge, &next))
		return false;
	if ((next - tick->due) / tick->period <= LONGEST_SILENCE)
		return true;
	diag_fail(loop->diag, "the recording jumps from %llu to %llu ns, which is too far for %s",
		  (unsigned long long)merge_time(loop->merge), (unsigned long long)next,
		  tick->probe->probe->name);
	return false;
}

/* Keeps the tick's phase. False if it is never due again. */
static bool skip_ticks(struct tick *tick, uint64_t until)
{
	return !__builtin_add_overflow(until - (until - tick->due) % tick->period, tick->period,
				       &tick->due);
}

static void advance_timers(struct event_loop *loop, uint64_t now)
{
	vec_each(timer, &loop->run->plan->timers)
		timer->advance(timer->context, loop->run, now);
}

/* A recording's silence is crossed in one step. Returns false where there is no more to run. */
static bool run_to_printer(struct event_loop *loop, const struct tick *tick)
{
	uint64_t time = loop->printer_due, next;

	merge_run(loop->merge, time);
	if (should_stop(loop))
		return false;
	if (!loop->is_live) {
		if (!merge_next_time(loop->merge, &next))
			return false;
		time = (tick ? MIN(next, tick->due) : next) - 1;
	}
	advance_printer(loop, (struct moment){ .time = time, .kind = MOMENT_DUE });
	return true;
}

void event_loop_run(struct event_loop *loop, uint64_t limit)
{
	if (!should_stop(loop))
		merge_refresh(loop->merge);
	while (!should_stop(loop)) {
		struct tick *tick = next_tick(loop);

		if (loop->printer_due < (tick ? MIN(tick->due, limit) : limit)) {
			if (run_to_printer(loop, tick))
				continue;
			break;
		}
		if (!tick || tick->due > limit) {
			merge_run(loop->merge, limit);
			break;
		}
		merge_run(loop->merge, tick->due - 1);
		if (tick->due <= loop->run->no_ticks_until) {
			if (skip_ticks(tick, loop->run->no_ticks_until))
				continue;
			break;
		}
		if (should_stop(loop) || (!loop->is_live && !is_due_in_recording(loop, tick)))
			break;
		heed_impatience(loop);
		fire_builtin(loop, tick->probe, tick->due);
		if (__builtin_add_overflow(tick->due, tick->period, &tick->due))
			break;
		/* The ticks that are due together must all have fired. */
		if (loop->run->pause_due && next_tick(loop)->due > tick->due - tick->period)
			loop->attend(loop->context);
	}
	if (!should_stop(loop))
		assembler_expire(loop->assembler, loop->last_limit);
	loop->last_limit = limit;
	advance_timers(loop, limit);
	if (loop->tables_need_seed) {
		backend_seed(loop->backend, loop->run);
		loop->backend->tables_whole_from = live_clock();
		loop->tables_need_seed = false;
	}
}

void event_loop_count_drops(struct event_loop *loop, size_t source, uint64_t count)
{
	loop->losses[source].count += count;
	if (count)
		set_gap(loop, source, true);
}

void event_loop_report_drops(struct event_loop *loop)
{
	struct printer *printer = loop->run->printer;

	for (size_t i = 0; i < loop->source_count; i++) {
		struct source_loss *loss = &loop->losses[i];
		int cpu = loop->sources[i]->cpu;

		loss->count += assembler_take_drops(loop->assembler, i);
		if (loss->count)
			printer->drops(printer, DROP_RECORD, cpu, loss->count, NULL);
		if (loss->has_uncounted) {
			autofree char *text =
				xasprintf("an unknown number of drops on CPU %d", cpu);

			printer->notice(printer, text);
		}
		*loss = (struct source_loss){ .is_in_gap = loss->is_in_gap };
	}
	run_report_drops(loop->run);
	vm_report_drops(loop->run->vm);
}

void event_loop_end(struct event_loop *loop, uint64_t time)
{
	uint64_t late = merge_late_count(loop->merge);

	advance_timers(loop, UINT64_MAX);
	if (!loop->is_live && !should_stop(loop))
		assembler_expire(loop->assembler, UINT64_MAX);
	event_loop_report_drops(loop);
	if (late) {
		autofree char *text =
			xasprintf("%llu records ran out of time order", (unsigned long long)late);

		loop->run->printer->notice(loop->run->printer, text);
	}
	loop->run->skips_firings = false;
	vm_begin_ending(loop->run->vm);
	fire_builtin(loop, program_find_probe(loop->run->plan->program, PROBE_END), time);
	vm_finish(loop->run->vm);
	advance_printer(loop, (struct moment){ .time = time, .kind = MOMENT_LAST });
}

uint64_t event_loop_time(const struct event_loop *loop)
{
	return MAX(merge_time(loop->merge), loop->run->start_time);
}
