#include "backend-tracefs/engine/pump.h"

#include <sys/param.h>

#include "backend-tracefs/capture/assembler.h"
#include "backend-tracefs/engine/run.h"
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

struct loss {
	uint64_t count;
	bool has_uncounted;
};

struct pump {
	struct backend *backend;
	struct plan *plan;
	struct record_source *const *sources;
	size_t source_count;
	struct loss *losses; /* by source, since the last report */
	struct assembler *assembler;
	struct merge *merge;
	VEC(struct tick) ticks;
	uint64_t printer_due;
	uint64_t record_count;
	uint64_t last_limit;
	bool tables_need_seed;
	const volatile sig_atomic_t *interrupted;
	struct diag *diag;
};

static bool is_live(const struct pump *pump)
{
	return !pump->backend->system.recording;
}

/* A live run goes on to the present when interrupted; a replay has no present. */
static bool should_stop(const struct pump *pump)
{
	return vm_has_exited(pump->plan->vm, NULL) || (*pump->interrupted && !is_live(pump));
}

/* Slow clauses or a slow terminal can put the present minutes away. */
static void heed_impatience(struct pump *pump)
{
	pump->plan->skips_firings = *pump->interrupted == INTERRUPTED_AGAIN && is_live(pump);
}

static OUT_OF_LINE void report_progress(struct pump *pump)
{
	double size = 0, read = 0;

	for (size_t i = 0; i < pump->source_count; i++) {
		size += (double)pump->sources[i]->size;
		read += (double)MIN(pump->sources[i]->size_read, pump->sources[i]->size);
	}
	if (size > 0 && pump->plan->printer->progress)
		pump->plan->printer->progress(pump->plan->printer, pump->record_count, read / size);
}

static bool take(void *context, size_t source, const struct record *records, size_t count)
{
	struct pump *pump = context;

	heed_impatience(pump);
	if (pump->sources[source]->consume)
		pump->sources[source]->consume(pump->sources[source], records, count);
	else
		assembler_take(pump->assembler, source, records, count);
	pump->record_count += count;
	if (pump->record_count % PROGRESS_STEP < count)
		report_progress(pump);
	return !should_stop(pump);
}

static void lost(void *context, size_t source, uint64_t count)
{
	struct pump *pump = context;

	assembler_interrupt(pump->assembler, source);
	pump->plan->gap_count++;
	pump->losses[source].count += count;
	pump->losses[source].has_uncounted |= !count && !is_live(pump);
	if (is_live(pump) && !pump->sources[source]->consume &&
	    pump->plan->channels.items[pump->sources[source]->buffer]->feeds_tables) {
		pump->backend->tables_whole_from = UINT64_MAX;
		pump->tables_need_seed = true;
	}
}

struct pump *pump_create(struct backend *backend, struct plan *plan,
			 struct record_source *const *sources, size_t count,
			 const volatile sig_atomic_t *interrupted, struct diag *diag)
{
	struct pump *pump = xmalloc(sizeof(*pump));

	*pump = (struct pump){
		.backend = backend,
		.plan = plan,
		.sources = sources,
		.source_count = count,
		.losses = xcalloc(count, sizeof(*pump->losses)),
		.assembler = assembler_create(plan, sources, count),
		.merge = merge_create(sources, count, (struct merge_consumer){ take, lost, pump },
				      diag),
		.interrupted = interrupted,
		.diag = diag,
	};
	return pump;
}

void pump_free(struct pump *pump)
{
	if (!pump)
		return;
	merge_free(pump->merge);
	assembler_free(pump->assembler);
	vec_free(&pump->ticks);
	free(pump->losses);
	free(pump);
}

/* These probes run as the tracer's own thread, on the first CPU that is traced. */
static void fire_builtin(struct pump *pump, const struct enabled_probe *probe, uint64_t time)
{
	struct firing firing = {
		.probe = probe,
		.timestamp = time,
		.cpu = MAX(pump->plan->program->options->cpu, 0),
		.tid = pump->plan->tracer_pid,
		.reads_live = true,
	};

	if (probe)
		plan_run(pump->plan, &firing);
}

static void advance_printer(struct pump *pump, struct moment moment)
{
	struct printer *printer = pump->plan->printer;

	moment.vm = pump->plan->vm;
	pump->printer_due = printer->advance ? printer->advance(printer, &moment) : UINT64_MAX;
}

void pump_begin(struct pump *pump, uint64_t time)
{
	vec_each(probe, &pump->plan->program->probes) {
		uint64_t period = probe_tick_period((*probe)->probe);

		if (period)
			vec_push(&pump->ticks, (struct tick){ *probe, period, time + period });
	}
	pump->plan->start_time = time;
	advance_printer(pump, (struct moment){ .time = time, .kind = MOMENT_FIRST });
	fire_builtin(pump, program_find_probe(pump->plan->program, PROBE_BEGIN), time);
}

bool pump_peek(struct pump *pump, uint64_t *time)
{
	merge_refresh(pump->merge);
	return merge_next_time(pump->merge, time);
}

/* Of ticks that are due together, the one that the program names first. */
static struct tick *next_tick(const struct pump *pump)
{
	struct tick *next = NULL;

	vec_each(tick, &pump->ticks)
		if (!next || tick->due < next->due)
			next = tick;
	return next;
}

uint64_t pump_next_tick(const struct pump *pump)
{
	const struct tick *tick = next_tick(pump);

	return MIN(tick ? tick->due : UINT64_MAX, pump->printer_due);
}

static bool is_due_in_recording(struct pump *pump, const struct tick *tick)
{
	uint64_t next;

	if (!merge_next_time(pump->merge, &next))
		return false;
	if ((next - tick->due) / tick->period <= LONGEST_SILENCE)
		return true;
	diag_fail(pump->diag, "the recording jumps from %llu to %llu ns, which is too far for %s",
		  (unsigned long long)merge_time(pump->merge), (unsigned long long)next,
		  tick->probe->probe->name);
	return false;
}

static void advance_timers(struct pump *pump, uint64_t now)
{
	vec_each(timer, &pump->plan->timers)
		timer->advance(timer->context, now);
}

/* A recording's silence is crossed in one step. Returns false where there is no more to run. */
static bool run_to_printer(struct pump *pump, const struct tick *tick)
{
	uint64_t time = pump->printer_due, next;

	merge_run(pump->merge, time);
	if (should_stop(pump))
		return false;
	if (!is_live(pump)) {
		if (!merge_next_time(pump->merge, &next))
			return false;
		time = (tick ? MIN(next, tick->due) : next) - 1;
	}
	advance_printer(pump, (struct moment){ .time = time, .kind = MOMENT_DUE });
	return true;
}

void pump_run(struct pump *pump, uint64_t limit)
{
	merge_refresh(pump->merge);
	while (!should_stop(pump)) {
		struct tick *tick = next_tick(pump);

		if (pump->printer_due < (tick ? MIN(tick->due, limit) : limit)) {
			if (run_to_printer(pump, tick))
				continue;
			break;
		}
		if (!tick || tick->due > limit) {
			merge_run(pump->merge, limit);
			break;
		}
		merge_run(pump->merge, tick->due - 1);
		if (should_stop(pump) || (!is_live(pump) && !is_due_in_recording(pump, tick)))
			break;
		heed_impatience(pump);
		fire_builtin(pump, tick->probe, tick->due);
		if (__builtin_add_overflow(tick->due, tick->period, &tick->due))
			break;
	}
	if (!should_stop(pump))
		assembler_expire(pump->assembler, pump->last_limit);
	pump->last_limit = limit;
	advance_timers(pump, limit);
	if (pump->tables_need_seed) {
		backend_seed(pump->backend);
		pump->backend->tables_whole_from = live_clock();
		pump->tables_need_seed = false;
	}
}

void pump_count_drops(struct pump *pump, size_t source, uint64_t count)
{
	pump->losses[source].count += count;
}

void pump_report_drops(struct pump *pump)
{
	struct printer *printer = pump->plan->printer;

	for (size_t i = 0; i < pump->source_count; i++) {
		struct loss *loss = &pump->losses[i];
		int cpu = pump->sources[i]->cpu;

		loss->count += assembler_take_drops(pump->assembler, i);
		if (loss->count)
			printer->drops(printer, DROP_RECORD, cpu, loss->count, NULL);
		if (loss->has_uncounted) {
			autofree char *text =
				xasprintf("an unknown number of drops on CPU %d", cpu);

			printer->notice(printer, text);
		}
		*loss = (struct loss){ 0 };
	}
	plan_report_drops(pump->plan);
	vm_report_drops(pump->plan->vm);
}

void pump_end(struct pump *pump, uint64_t time)
{
	uint64_t late = merge_late_count(pump->merge);

	advance_timers(pump, UINT64_MAX);
	if (!is_live(pump) && !should_stop(pump))
		assembler_expire(pump->assembler, UINT64_MAX);
	pump_report_drops(pump);
	if (late) {
		autofree char *text =
			xasprintf("%llu records ran out of time order", (unsigned long long)late);

		pump->plan->printer->notice(pump->plan->printer, text);
	}
	pump->plan->skips_firings = false;
	vm_begin_ending(pump->plan->vm);
	fire_builtin(pump, program_find_probe(pump->plan->program, PROBE_END), time);
	vm_finish(pump->plan->vm);
	advance_printer(pump, (struct moment){ .time = time, .kind = MOMENT_LAST });
}

uint64_t pump_time(const struct pump *pump)
{
	return MAX(merge_time(pump->merge), pump->plan->start_time);
}
