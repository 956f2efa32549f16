#include "backend-tracefs/engine/live.h"

#include <poll.h>
#include <sys/param.h>
#include <time.h>

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/capture/interference.h"
#include "backend-tracefs/capture/miss_watch.h"
#include "backend-tracefs/engine/event_loop.h"
#include "backend-tracefs/engine/priority.h"
#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/providers/program/deferred.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/system/live_system.h"
#include "backend-tracefs/tracefs/journal.h"
#include "backend-tracefs/tracefs/online_cpus.h"
#include "backend-tracefs/tracefs/pid_list.h"

enum {
	MILLISECOND = 1000 * 1000,
	SECOND = 1000 * MILLISECOND,
	LONGEST_WAIT = 100 * MILLISECOND
};

struct live_run {
	struct backend *backend;
	const struct run_request *request;
	const struct plan *plan;
	struct run *run;
	struct tracefs_instance *tracefs; /* NULL if nothing has needed it */
	struct watches *watches;
	struct journal *journal; /* NULL if the kernel is not touched */
	live_source_list sources;
	VEC(struct record_source *) record_sources;
	VEC(struct pollfd) waits;
	online_cpus perf_cpus; /* empty if there are no perf events */
	struct interference *interference;
	struct event_loop *loop;
	uint64_t start, next_report;
	struct miss_watch *misses;
	struct diag *diag;
};

static int tell(struct live_run *live, struct run_news news)
{
	struct run_listener *listener = live->request->listener;

	return listener ? listener->hear(listener, &news, live->diag) : 0;
}

static int take_steps(struct live_run *live, enum phase phase)
{
	return live->journal ? journal_run(live->journal, &live->plan->steps, phase, live->diag)
			     : 0;
}

static int open_sources(struct live_run *live)
{
	for (size_t i = 0; i < live->plan->instances.count; i++) {
		const struct instance *instance = live->plan->instances.items[i];
		autofree char *folder = tracing_path(live->tracefs, instance->path);

		if (instance->has_records &&
		    ring_sources_open(folder, i, &live->sources, live->diag) < 0)
			return -1;
	}
	vec_each(source, &live->sources) {
		vec_push(&live->record_sources, &(*source)->source);
		vec_push(&live->waits, (struct pollfd){ (*source)->fd, .events = POLLIN });
	}
	return 0;
}

static int set_up(struct live_run *live)
{
	const struct plan *plan = live->plan;

	if ((plan_changes_tracefs(plan) || deferred_is_any(live->backend->context.deferred)) &&
	    !(live->journal = journal_open(live->tracefs, live->diag)))
		return -1;
	if (plan->watches.count)
		online_cpus_note(&live->perf_cpus);
	for (enum phase phase = 0; phase < PHASE_FOLLOW; phase++) {
		if (*live->request->interrupted)
			return diag_fail(live->diag, "interrupted before tracing began");
		/* At a tracepoint, a user stack's sample must come before the hit's records. */
		if (phase == PHASE_ENABLE &&
		    watches_open(live->watches, &plan->watches, &live->sources, live->diag) < 0)
			return -1;
		if (take_steps(live, phase) < 0)
			return -1;
	}
	vec_each(instance, &plan->instances)
		if ((*instance)->pid && pid_list_add_threads(live->tracefs, (*instance)->path,
							     (*instance)->pid, live->diag) < 0)
			return -1;
	if (locate_captures(plan, live->diag) < 0 || open_sources(live) < 0)
		return -1;
	tell(live, (struct run_news){ RUN_HAS_SOURCES, .sources = live->record_sources.items,
				      .source_count = live->record_sources.count });
	live->loop = event_loop_create(&(struct loop_setup){ live->backend, live->run,
							     live->record_sources.items,
							     live->record_sources.count, true,
							     live->request->interrupted },
				       live->diag);
	if (watches_start(live->watches, live->diag) < 0 || take_steps(live, PHASE_FOLLOW) < 0)
		return -1;
	backend_seed(live->backend, live->run);
	if (tell(live, (struct run_news){ .kind = RUN_IS_SEEDED }) < 0)
		return -1;
	/* Whoever sees BEGIN's output must find the probes on. Their records wait for it. */
	live->start = live_clock();
	if (take_steps(live, PHASE_START) < 0)
		return -1;
	live->run->all_on_time = live_clock();
	live->interference = interference_create(plan, live->tracefs);
	live->misses = miss_watch_create(live->run, live->tracefs);
	return 0;
}

static void tear_down(struct live_run *live)
{
	event_loop_free(live->loop);
	interference_free(live->interference);
	miss_watch_free(live->misses);
	vec_each(source, &live->sources)
		(*source)->close(*source);
	watches_free(live->watches);
	vec_free(&live->sources);
	vec_free(&live->record_sources);
	vec_free(&live->waits);
	vec_free(&live->perf_cpus);
	journal_close(live->journal, live->diag);
}

/* Until a buffer is filling up, a tick is due, a signal comes, or it is time to look anyway. */
static void wait_for_work(struct live_run *live)
{
	uint64_t now = live_clock(), tick = event_loop_next_tick(live->loop);
	uint64_t period = MAX(live->plan->program->options->switchrate, MILLISECOND);
	uint64_t wait = MIN(MIN(period, LONGEST_WAIT), tick > now ? tick - now : 0);

	ppoll(live->waits.items, live->waits.count, &(struct timespec){ .tv_nsec = wait }, NULL);
	/* The buffer of a CPU that is offline cannot be waited for. */
	vec_each(waiting, &live->waits)
		if (waiting->revents & ~POLLIN)
			waiting->fd = -1;
}

static void catch_up(struct live_run *live)
{
	uint64_t limit = live->sources.count ? live_watermark() : live_clock();

	miss_watch_check(live->misses);
	event_loop_run(live->loop, limit);
	tell(live, (struct run_news){ RUN_ADVANCED, .time = limit });
}

static void report_losses(struct live_run *live)
{
	miss_watch_report(live->misses);
	if (watches_report(live->watches, live->run->printer))
		run_lose(live->run, (struct firing_loss){ .kind = LOSS_SOMEWHERE });
	event_loop_report_drops(live->loop);
	tell(live, (struct run_news){ .kind = RUN_REPORTED });
	online_cpus_check(&live->perf_cpus, live->diag);
	live->next_report = live_clock() + SECOND;
}

static bool targets_have_exited(struct live_run *live)
{
	bool all = live->request->target_count;

	for (size_t i = 0; i < live->request->target_count; i++)
		all &= target_has_exited(&live->request->targets[i]);
	return all;
}

/* The notice itself is not recorded, since a replay may have another -q. */
static void announce_exits(struct live_run *live)
{
	for (size_t i = 0; i < live->request->target_count; i++) {
		const struct target *target = &live->request->targets[i];

		if (!target->has_exited)
			continue;
		tell(live, (struct run_news){ RUN_TARGET_EXITED, .pid = target->pid });
		run_announce_exit(live->run, live->request->printer, target->pid);
	}
}

static void begin(struct live_run *live)
{
	live->request->started(live->request->context);
	tell(live, (struct run_news){ RUN_BEGINS, .time = live->start });
	event_loop_begin(live->loop, live->start);
}

static void end(struct live_run *live)
{
	report_losses(live);
	announce_exits(live);

	uint64_t now = live_clock();

	tell(live, (struct run_news){ RUN_ENDS, .time = now });
	event_loop_end(live->loop, now);
}

static bool is_over(struct live_run *live)
{
	return live->run->printer->flush(live->run->printer, live->diag) < 0 ||
	       diag_failed(live->diag) || vm_has_exited(live->run->vm, NULL) ||
	       *live->request->interrupted || targets_have_exited(live);
}

/* What ftrace has not told of by now came after any exit(). perf tells of a loss late. */
static void count_last_drops(struct live_run *live)
{
	bool was_cut = vm_has_exited(live->run->vm, NULL) || diag_failed(live->diag);

	for (size_t i = 0; i < live->sources.count; i++) {
		struct live_source *source = live->sources.items[i];

		if (!was_cut || source->source.consume)
			event_loop_count_drops(live->loop, i, source->unreported_loss(source));
	}
}

static void trace(struct live_run *live)
{
	struct deferred *deferred = live->backend->context.deferred;
	uint64_t first;

	deferred_start(deferred, live->run, live->journal, live->watches);
	for (size_t i = 0; i < live->request->target_count; i++)
		target_release(&live->request->targets[i]);
	live->next_report = live_clock() + SECOND;
	while (!is_over(live)) {
		uint64_t now = live_clock();

		if (event_loop_peek(live->loop, &first) ||
		    now >= MIN(event_loop_next_tick(live->loop), live->next_report))
			catch_up(live);
		else
			wait_for_work(live);
		if (now >= live->next_report) {
			report_losses(live);
			interference_check(live->interference, live->diag);
		}
		deferred_attend(deferred);
	}
	/* One round more, to tell a hit that lacks a record from one that the stop cuts short. */
	if (!vm_has_exited(live->run->vm, NULL) && !diag_failed(live->diag))
		catch_up(live);
	interference_check(live->interference, live->diag);
	deferred_stop(deferred);
	take_steps(live, PHASE_STOP);
	live->run->has_stopped = true;
	if (!vm_has_exited(live->run->vm, NULL) && !diag_failed(live->diag))
		catch_up(live);
	count_last_drops(live);
}

static int run_live(struct driver *driver, struct run *run, const struct run_request *request,
		    struct diag *diag)
{
	struct system *system = driver->backend->system;
	struct live_run live = { driver->backend,
				 request,
				 run->plan,
				 run,
				 live_system_tracefs(system),
				 watches_create(system, run),
				 .diag = diag };

	priority_raise();
	if (set_up(&live) == 0) {
		begin(&live);
		trace(&live);
		end(&live);
		run->printer->flush(run->printer, diag);
	}
	tear_down(&live);
	return diag_failed(diag) ? -1 : 0;
}

struct driver *live_driver_create(const struct options *options)
{
	struct driver *driver =
		driver_create(backend_create(live_system_create(options), fbt_provider_create));
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	driver->backend->wall_clock_offset =
		wall.tv_sec * (int64_t)SECOND + wall.tv_nsec - live_clock();
	driver->run = run_live;
	return driver;
}
