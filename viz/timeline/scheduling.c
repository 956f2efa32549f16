/* scheduling.c - what each CPU ran, and each thread's states. */
#include "viz/text/human.h"
#include "viz/timeline/drawers.h"

enum {
	UNINTERRUPTIBLE = 2,
	IDLE_WAIT = 0x400 /* with that, before Linux 4.14 */
};

#define UNWOKEN " or runnable"

static void begin_state(struct canvas *canvas, struct owner *thread, enum thread_state state,
			const char *name)
{
	lane_begin(canvas, thread, LANE_STATE, state, name);
}

static enum thread_state state_of(struct owner *thread)
{
	const struct open_slice *top = lane_top(thread, LANE_STATE);

	return top ? (enum thread_state)top->key : THREAD_UNSEEN;
}

/* The thread has left its CPU with no record of that, as in a capture of only some threads. */
static void lose_track(struct canvas *canvas, struct owner *thread)
{
	struct owner *cpu = canvas_cpu(canvas, thread->partner);

	if (cpu) {
		lane_abandon(canvas, cpu, LANE_RUNNING, thread->id);
		cpu->partner = NOBODY;
	}
	lane_abandon(canvas, thread, LANE_STATE, state_of(thread));
	thread->partner = NOBODY;
}

static const char *name_wait(enum thread_state state, int64_t bits)
{
	if (state == THREAD_STOPPED)
		return "Stopped";
	return (bits & UNINTERRUPTIBLE) && !(bits & IDLE_WAIT) ? "Uninterruptible" : "Sleeping";
}

static void switch_out(struct canvas *canvas, const struct drawn_event *event, struct owner *thread)
{
	int64_t bits = event_number(event, 1);
	enum thread_state state = state_after_switch(&event->drawer->states, bits);
	struct open_slice *turn = lane_top(event->cpu, LANE_RUNNING);

	if (thread->partner != event->cpu->id) {
		lose_track(canvas, thread);
	} else if (turn) {
		free(turn->name);
		turn->name = xasprintf("%s %d", canvas_thread_name(canvas, thread), thread->id);
		lane_end(canvas, event->cpu, LANE_RUNNING, thread->id, NULL);
		lane_end(canvas, thread, LANE_STATE, THREAD_ON_CPU,
			 phrase_of("\"cpu\":%d", event->cpu->id).text);
	}
	thread->partner = NOBODY;
	if (state == THREAD_DEAD || canvas->cpus_in_gap)
		owner_cut(canvas, thread);
	else if (state == THREAD_QUEUED)
		begin_state(canvas, thread, THREAD_QUEUED, "Runnable");
	else
		begin_state(canvas, thread, THREAD_SLEEPING,
			    phrase_of("%s%s", name_wait(state, bits),
				      event->drawer->has_wakeups ? "" : UNWOKEN)
				    .text);
	if (state == THREAD_DEAD)
		canvas_forget_thread(canvas, thread);
}

static void switch_in(struct canvas *canvas, const struct drawn_event *event, struct owner *thread)
{
	struct open_slice *wait = lane_top(thread, LANE_STATE);

	if (thread->partner != NOBODY) {
		lose_track(canvas, thread);
	} else if (wait) {
		if (wait->key == THREAD_SLEEPING && event->drawer->has_wakeups) {
			autofree char *name = wait->name;

			wait->name = xasprintf("%s" UNWOKEN, name);
		}
		lane_end(canvas, thread, LANE_STATE, wait->key, NULL);
	}
	thread->partner = event->cpu->id;
	event->cpu->partner = thread->id;
	begin_state(canvas, thread, THREAD_ON_CPU, "Running");
	lane_begin(canvas, event->cpu, LANE_RUNNING, thread->id,
		   phrase_of("%s %d", canvas_thread_name(canvas, thread), thread->id).text);
}

void draw_switch(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *expected = canvas_thread(canvas, event->cpu->partner);
	struct owner *thread = canvas_thread(canvas, event_number(event, 0));

	if (expected && expected != thread)
		lose_track(canvas, expected);
	if (thread)
		switch_out(canvas, event, thread);
	event->cpu->partner = NOBODY;
	thread = canvas_thread(canvas, event_number(event, 2));
	if (thread && !event->cpu->open_gaps)
		switch_in(canvas, event, thread);
}

/* One that finds its thread still running may have had no effect, so it is passed over. */
void draw_wakeup(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *thread = canvas_watched_thread(canvas, event_number(event, 0));
	enum thread_state state = thread ? state_of(thread) : THREAD_DEAD;

	if (state == THREAD_SLEEPING) {
		lane_end(canvas, thread, LANE_STATE, THREAD_SLEEPING, NULL);
		begin_state(canvas, thread, THREAD_QUEUED, "Runnable");
	} else if (state == THREAD_UNSEEN && thread->id != event->tid) {
		begin_state(canvas, thread, THREAD_QUEUED, "Runnable");
	}
}

/* A thread that is not its process's first goes on under that one's id. */
void draw_exec(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *old = canvas_thread(canvas, event_number(event, 0));

	draw_plain_event(canvas, event);
	if (!old || old->id == event->tid)
		return;
	if (old->partner == event->cpu->id) {
		lane_end(canvas, event->cpu, LANE_RUNNING, old->id, NULL);
		event->cpu->partner = NOBODY;
	}
	if (old->partner == event->cpu->id || old->partner == NOBODY)
		owner_cut(canvas, old);
}

/* Its last switch may not have been recorded. */
void draw_exit(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *thread = canvas_thread(canvas, event->tid);

	draw_plain_event(canvas, event);
	if (!thread || thread->partner != NOBODY)
		return;
	owner_cut(canvas, thread);
	canvas_forget_thread(canvas, thread);
}
