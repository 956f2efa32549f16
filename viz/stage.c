#include "viz/stage.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	LONGEST_WAIT_MS = 200
};

typedef VEC(struct sample) sample_list;

struct stage {
	struct view *const *views;
	size_t view_count;
	pthread_t thread;
	int doorbell;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t changed;
	int32_t tid;
	sample_list queue;
	size_t backlog;
	bool is_closing, has_ended;
	const char *run_failure;
	struct diag view_failure;
};

static void show(struct stage *stage, struct sample *sample)
{
	DIAG(diag);

	sample_label(sample);
	for (size_t i = 0; i < stage->view_count; i++) {
		struct view *view = stage->views[i];

		ledger_add(&view->ledger, sample);
		if (view->update && !view->has_failed)
			view->has_failed = view->update(view, sample, &diag) < 0;
	}
	sample_free(sample);
	pthread_mutex_lock(&stage->lock);
	stage->backlog -= sample->size;
	pthread_cond_signal(&stage->changed);
	if (diag_failed(&diag))
		diag_forward(&stage->view_failure, &diag);
	pthread_mutex_unlock(&stage->lock);
}

/* Returns false once there is nothing left to wait for. */
static bool take_turn(struct stage *stage)
{
	struct pollfd waits[] = { { stage->doorbell, POLLIN, 0 }, { -1, POLLIN, 0 } };
	eventfd_t rings;

	eventfd_read(stage->doorbell, &rings);
	pthread_mutex_lock(&stage->lock);

	sample_list samples = stage->queue;
	bool is_closing = stage->is_closing;
	const char *failure = stage->run_failure;

	stage->queue = (sample_list){ 0 };
	pthread_mutex_unlock(&stage->lock);
	vec_each(sample, &samples)
		show(stage, sample);
	vec_free(&samples);
	for (size_t i = 0; i < stage->view_count; i++)
		if (stage->views[i]->attend)
			waits[1].fd = stage->views[i]->attend(stage->views[i], failure);
	if (is_closing && waits[1].fd < 0)
		return false;
	poll(waits, COUNT_OF(waits), waits[1].fd < 0 ? -1 : LONGEST_WAIT_MS);
	return true;
}

static void *run_views(void *context)
{
	struct stage *stage = context;

	pthread_mutex_lock(&stage->lock);
	stage->tid = gettid();
	pthread_cond_signal(&stage->changed);
	pthread_mutex_unlock(&stage->lock);
	while (take_turn(stage))
		;
	pthread_mutex_lock(&stage->lock);
	stage->has_ended = true;
	pthread_cond_signal(&stage->changed);
	pthread_mutex_unlock(&stage->lock);
	return NULL;
}

/* Signals are for the tracing thread, whose waits they must cut short; but a fault is its own. */
static int start_thread(struct stage *stage)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t all, before;

	sigfillset(&all);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&stage->thread, NULL, run_views, stage);

	int result = errno ? -1 : 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_mutex_lock(&stage->lock);
	while (!result && !stage->tid)
		pthread_cond_wait(&stage->changed, &stage->lock);
	pthread_mutex_unlock(&stage->lock);
	return result;
}

static void free_stage(struct stage *stage)
{
	close_variable(&stage->doorbell);
	diag_clear(&stage->view_failure);
	free(stage);
}

struct stage *stage_open(struct view *const *views, size_t count, struct diag *diag)
{
	struct stage *stage = xmalloc(sizeof(*stage));

	*stage = (struct stage){
		.views = views,
		.view_count = count,
		.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (stage->doorbell >= 0 && start_thread(stage) == 0)
		return stage;
	diag_errno(diag, "cannot start a thread for drawing");
	free_stage(stage);
	return NULL;
}

int32_t stage_thread(const struct stage *stage)
{
	return stage->tid;
}

void stage_send(struct stage *stage, const struct sample *sample)
{
	pthread_mutex_lock(&stage->lock);
	vec_push(&stage->queue, *sample);
	stage->backlog += sample->size;
	pthread_mutex_unlock(&stage->lock);
	eventfd_write(stage->doorbell, 1);
}

size_t stage_backlog(struct stage *stage)
{
	pthread_mutex_lock(&stage->lock);

	size_t backlog = stage->backlog;

	pthread_mutex_unlock(&stage->lock);
	return backlog;
}

/* With the lock held. */
static void await_change(struct stage *stage)
{
	uint64_t limit = pace_clock() + LONGEST_WAIT_MS * MILLISECOND;

	if (pthread_cond_clockwait(&stage->changed, &stage->lock, CLOCK_MONOTONIC,
				   &(struct timespec){ limit / SECOND, limit % SECOND }) == 0)
		return;
	pthread_mutex_unlock(&stage->lock);
	for (size_t i = 0; i < stage->view_count; i++)
		if (stage->views[i]->hurry)
			stage->views[i]->hurry(stage->views[i]);
	pthread_mutex_lock(&stage->lock);
}

void stage_wait(struct stage *stage, size_t most)
{
	pthread_mutex_lock(&stage->lock);
	while (stage->backlog > most)
		await_change(stage);
	pthread_mutex_unlock(&stage->lock);
}

int stage_check(struct stage *stage, struct diag *diag)
{
	pthread_mutex_lock(&stage->lock);

	int result =
		diag_failed(&stage->view_failure) ? diag_forward(diag, &stage->view_failure) : 0;

	pthread_mutex_unlock(&stage->lock);
	return result;
}

int stage_close(struct stage *stage, struct diag *diag)
{
	pthread_mutex_lock(&stage->lock);
	stage->is_closing = true;
	stage->run_failure = diag_failed(diag) ? strbuf_text(&diag->text) : NULL;
	eventfd_write(stage->doorbell, 1);
	while (!stage->has_ended)
		await_change(stage);
	pthread_mutex_unlock(&stage->lock);
	pthread_join(stage->thread, NULL);

	int result = stage_check(stage, diag);

	free_stage(stage);
	return result;
}
