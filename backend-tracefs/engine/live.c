#include "backend-tracefs/engine/live.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "backend-tracefs/capture/bystanders.h"
#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/capture/family.h"
#include "backend-tracefs/capture/interference.h"
#include "backend-tracefs/capture/miss_watch.h"
#include "backend-tracefs/capture/semaphores.h"
#include "backend-tracefs/engine/event_loop.h"
#include "backend-tracefs/engine/new_cpus.h"
#include "backend-tracefs/engine/pace.h"
#include "backend-tracefs/engine/priority.h"
#include "backend-tracefs/engine/set_up_monitor.h"
#include "backend-tracefs/perf/watch.h"
#include "backend-tracefs/providers/program/deferred.h"
#include "backend-tracefs/stream/live_source.h"
#include "backend-tracefs/stream/watermark.h"
#include "backend-tracefs/system/live_system.h"
#include "backend-tracefs/tracefs/journal.h"

enum {
	MILLISECOND = 1000 * 1000,
	SECOND = 1000 * MILLISECOND,
	LONGEST_WAIT = 100 * MILLISECOND,
	SHORTEST_PACE = 25 * MILLISECOND,
	SPOOL_PERIOD = 4 * MILLISECOND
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
	VEC(struct pollfd) waits; /* for each source, and then for new CPUs */
	struct new_cpus *new_cpus;
	struct interference *interference;
	struct event_loop *loop;
	uint64_t start, next_report, next_spool;
	uint64_t next_round;	    /* records wait until then, unless a buffer asks to be read */
	sig_atomic_t pause_signals; /* that have been heeded */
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

static void list_waits(struct live_run *live)
{
	live->waits.count = 0;
	vec_each(source, &live->sources)
		vec_push(&live->waits, (struct pollfd){ (*source)->fd, .events = POLLIN });
	vec_push(&live->waits,
		 (struct pollfd){ new_cpus_descriptor(live->new_cpus), .events = POLLIN });
}

/* While the reader waits for a round, or works through a long one, the buffers go on filling. */
static void spool_filling_buffers(void *context)
{
	struct live_run *live = context;

	if (live_clock() < live->next_spool)
		return;
	if (poll(live->waits.items, live->sources.count, 0) > 0)
		live->next_round = 0;
	for (size_t i = 0; i < live->sources.count; i++) {
		struct live_source *source = live->sources.items[i];

		if (source->spool && (live->waits.items[i].revents & POLLIN))
			source->spool(
				source,
				live->plan->instances.items[source->source.buffer]->spool_size);
	}
	live->next_spool = live_clock() + SPOOL_PERIOD;
}

static void report_losses(struct live_run *live)
{
	miss_watch_report(live->misses);
	if (watches_report(live->watches, live->run->printer))
		run_lose(live->run, (struct firing_loss){ .kind = LOSS_SOMEWHERE });
	event_loop_report_drops(live->loop);
	tell(live, (struct run_news){ .kind = RUN_REPORTED });
	live->next_report = live_clock() + SECOND;
}

static void pause_if_due(struct live_run *live, bool is_signalled)
{
	if (!is_signalled && (!live->run->pause_due || live_clock() < live->run->pause_due))
		return;
	report_losses(live);
	tell(live, (struct run_news){ RUN_PAUSES, .is_signalled = is_signalled,
				      spool_filling_buffers, live });
}

/* A pause cannot wait for the end of a long round, which could push its cause out of a ring. */
static void attend(void *context)
{
	spool_filling_buffers(context);
	pause_if_due(context, false);
}

static bool take_pause_signal(struct live_run *live)
{
	sig_atomic_t heeded = live->pause_signals;

	if (live->request->pause_signals)
		live->pause_signals = *live->request->pause_signals;
	return live->pause_signals != heeded;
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
	vec_each(source, &live->sources)
		vec_push(&live->record_sources, &(*source)->source);
	list_waits(live);
	return 0;
}

static int check_interrupt(const struct live_run *live)
{
	return *live->request->interrupted ? diag_fail(live->diag, INTERRUPTED_SET_UP) : 0;
}

static int create_probes(struct live_run *live, struct set_up_monitor *monitor)
{
	const struct plan *plan = live->plan;

	for (enum phase phase = 0; phase < PHASE_FOLLOW; phase++) {
		/* At a tracepoint, a user stack's sample must come before the hit's records. */
		if (phase == PHASE_ENABLE &&
		    watches_open(live->watches, &plan->watches, &live->sources, live->diag) < 0)
			return -1;
		vec_each(step, &plan->steps.phases[phase]) {
			if (check_interrupt(live) < 0 ||
			    journal_take(live->journal, step, live->diag) < 0)
				return -1;
			set_up_monitor_count_step(monitor);
		}
	}
	return check_interrupt(live) < 0 ? -1 : locate_captures(plan, live->diag);
}

static struct set_up_monitor *monitor_stage(const struct live_run *live, struct set_up_stage stage)
{
	return live->request->has_screen ? NULL : set_up_monitor_start(stage);
}

static int create_probes_in_view(struct live_run *live)
{
	struct set_up_stage stage = { .title = "creating probes" };

	for (enum phase phase = 0; phase < PHASE_FOLLOW; phase++)
		stage.step_count += live->plan->steps.phases[phase].count;

	struct set_up_monitor *monitor = monitor_stage(live, stage);
	int result = create_probes(live, monitor);

	set_up_monitor_stop(monitor);
	return result;
}

static int set_up(struct live_run *live)
{
	const struct plan *plan = live->plan;

	if ((plan_changes_tracefs(plan) || deferred_is_any(live->backend->context.deferred)) &&
	    !(live->journal = journal_open(live->tracefs, live->diag)))
		return -1;
	live->new_cpus = new_cpus_create(live->run, live->watches);
	if (create_probes_in_view(live) < 0 || open_sources(live) < 0)
		return -1;
	tell(live, (struct run_news){ RUN_HAS_SOURCES, .sources = live->record_sources.items,
				      .source_count = live->record_sources.count });
	live->loop = event_loop_create(
		&(struct loop_setup){ live->backend, live->run, live->record_sources.items,
				      live->record_sources.count, true, live->request->interrupted,
				      attend, live },
		live->diag);
	if (watches_start(live->watches, live->diag) < 0 ||
	    semaphores_raise(live->run, plan, live->diag) < 0 || take_steps(live, PHASE_FOLLOW) < 0)
		return -1;
	if (plan->bystanders && bystanders_hide(plan->bystanders, live->tracefs, live->diag) < 0)
		return -1;
	families_seed(plan);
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
	struct set_up_monitor *monitor =
		monitor_stage(live, (struct set_up_stage){ .title = "removing probes" });

	semaphores_lower(live->run);
	event_loop_free(live->loop);
	interference_free(live->interference);
	miss_watch_free(live->misses);
	vec_each(source, &live->sources)
		(*source)->close(*source);
	watches_free(live->watches);
	vec_free(&live->sources);
	vec_free(&live->record_sources);
	vec_free(&live->waits);
	new_cpus_free(live->new_cpus);
	journal_close(live->journal, live->diag);
	set_up_monitor_stop(monitor);
}

static void follow_new_cpus(struct live_run *live)
{
	if (new_cpus_follow(live->new_cpus, live->diag))
		list_waits(live);
}

static bool targets_have_exited(struct live_run *live)
{
	bool all = live->request->target_count;

	for (size_t i = 0; i < live->request->target_count; i++) {
		struct target *target = &live->request->targets[i];

		all &= target_has_exited(target) && family_has_ended(live->plan, target->pid);
	}
	return all;
}

static bool is_told_to_end(struct live_run *live)
{
	return *live->request->interrupted || targets_have_exited(live);
}

/* Signals are held from the last look until the wait, which one that came between would not end. */
static int poll_sources(struct live_run *live, uint64_t wait)
{
	sigset_t all, usual;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);

	struct timespec longest = { .tv_nsec = is_told_to_end(live) ? 0 : wait };
	int result = ppoll(live->waits.items, live->waits.count, &longest, &usual);

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return result;
}

/* Until a buffer is filling up, a tick is due, a signal comes, or it is time to look anyway. */
static void wait_for_work(struct live_run *live, bool is_paced)
{
	uint64_t now = live_clock(), tick = event_loop_next_tick(live->loop);
	uint64_t period = MAX(live->plan->program->options->switchrate, MILLISECOND);
	uint64_t wait = MIN(MIN(period, LONGEST_WAIT), tick > now ? tick - now : 0);

	/* Before Linux 6.1 a single record ends the wait. */
	uint64_t least = is_paced ? MIN(wait, SHORTEST_PACE) : 0;

	if (least && nanosleep(&(struct timespec){ .tv_nsec = least }, NULL) < 0)
		return;
	if (poll_sources(live, wait - least))
		live->next_round = 0;
	/* The buffer of a CPU that is offline cannot be waited for. */
	vec_each(waiting, &live->waits)
		if (waiting->revents & ~POLLIN)
			waiting->fd = -1;
	follow_new_cpus(live);
}

/* A time up to which every record has been written. */
static uint64_t await_watermark(struct live_run *live)
{
	if (!live->sources.count)
		return live_clock();

	uint64_t time = watermark_ask(live->request->watermark);

	while (!watermark_wait(live->request->watermark))
		spool_filling_buffers(live);
	return time;
}

static void catch_up(struct live_run *live)
{
	uint64_t limit = await_watermark(live);

	miss_watch_check(live->misses);
	follow_new_cpus(live);
	event_loop_run(live->loop, limit);
	new_cpus_advance(live->new_cpus, limit);
	tell(live, (struct run_news){ RUN_ADVANCED, .time = limit });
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
	for (size_t i = 0; i < live->request->target_count; i++)
		family_report(live->plan, live->request->targets[i].pid, live->run->printer);
	announce_exits(live);

	uint64_t now = live_clock();

	tell(live, (struct run_news){ RUN_ENDS, .time = now });
	event_loop_end(live->loop, now);
}

static bool is_over(struct live_run *live)
{
	return live->run->printer->flush(live->run->printer, live->diag) < 0 ||
	       diag_failed(live->diag) || vm_has_exited(live->run->vm, NULL) ||
	       is_told_to_end(live);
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

/* A process that is stopped until its new library has probes cannot wait at all. */
static uint64_t period_of_rounds(const struct live_run *live)
{
	if (deferred_is_any(live->backend->context.deferred))
		return 0;
	return is_silent_profile(live->plan) && !live->request->listener ? SECOND : LONGEST_WAIT;
}

static void trace(struct live_run *live)
{
	struct deferred *deferred = live->backend->context.deferred;
	bool is_paced = options_is_given(live->plan->program->options, "switchrate");
	uint64_t first, period = is_paced ? 0 : period_of_rounds(live);

	deferred_start(deferred, live->run, live->journal, live->watches);
	for (size_t i = 0; i < live->request->target_count; i++)
		target_release(&live->request->targets[i]);
	live->next_report = live_clock() + SECOND;
	while (!is_over(live)) {
		uint64_t now = live_clock();
		bool is_signalled = take_pause_signal(live);
		bool has_work = (now >= live->next_round && event_loop_peek(live->loop, &first)) ||
				is_signalled || families_need_round(live->plan) ||
				now >= MIN(event_loop_next_tick(live->loop), live->next_report);

		/* A round makes the tracer's threads switch, which can be work for the next. */
		if (!has_work || (is_paced && !is_signalled))
			wait_for_work(live, is_paced);
		if (has_work) {
			live->next_round = now + period;
			catch_up(live);
		}
		pause_if_due(live, is_signalled);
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
	pause_if_due(live, take_pause_signal(live));
}

/* DTrace learns of an exit() when it next checks its status. By default here that is at once. */
static void await_status_check(const struct live_run *live)
{
	uint64_t period = live->plan->program->options->statusrate;

	if (!period || !vm_has_exited(live->run->vm, NULL))
		return;

	uint64_t due = live->start + ((live_clock() - live->start) / period + 1) * period;

	for (uint64_t now; !*live->request->interrupted && (now = live_clock()) < due;)
		nanosleep(&(struct timespec){ .tv_nsec = MIN(due - now, LONGEST_WAIT) }, NULL);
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
				 watches_create(system, run, run->plan->perf_buffer_sizes),
				 .diag = diag };

	priority_raise(getpid());
	priority_raise(watermark_thread_id(request->watermark));
	if (set_up(&live) == 0) {
		begin(&live);
		trace(&live);
		await_status_check(&live);
		end(&live);
		run->printer->flush(run->printer, diag);
	}
	tear_down(&live);
	return diag_failed(diag) ? -1 : 0;
}

/* A recorder has its own. */
static int begin_plan(UNUSED struct driver *driver, struct plan *plan, struct diag *diag)
{
	struct loc snapshot = plan_find_snapshot(plan);

	if (!is_needed(snapshot))
		return 0;
	return diag_error(diag, snapshot, NULL,
			  "snapshot() saves a copy of the recording: add --record FILE");
}

struct driver *live_driver_create(const struct options *options)
{
	struct driver *driver =
		driver_create(backend_create(live_system_create(options), fbt_provider_create));
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	driver->backend->wall_clock_offset =
		wall.tv_sec * (int64_t)SECOND + wall.tv_nsec - live_clock();
	driver->begin_plan = begin_plan;
	driver->run = run_live;
	return driver;
}
