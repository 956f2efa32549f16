#include "viz/view_thread.h"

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

struct view_thread {
	struct view *const *views;
	size_t view_count;
	pthread_t handle;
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

static void show(struct view_thread *thread, struct sample *sample)
{
	DIAG(diag);

	sample_label(sample);
	for (size_t i = 0; i < thread->view_count; i++) {
		struct view *view = thread->views[i];

		history_add(&view->history, sample);
		if (view->update && !view->has_failed)
			view->has_failed = view->update(view, sample, &diag) < 0;
	}
	sample_free(sample);
	pthread_mutex_lock(&thread->lock);
	thread->backlog -= sample->size;
	pthread_cond_signal(&thread->changed);
	if (diag_failed(&diag))
		diag_forward(&thread->view_failure, &diag);
	pthread_mutex_unlock(&thread->lock);
}

/* Returns false once there is nothing left to wait for. */
static bool take_turn(struct view_thread *thread)
{
	struct pollfd waits[] = { { thread->doorbell, POLLIN, 0 }, { -1, POLLIN, 0 } };
	eventfd_t rings;

	eventfd_read(thread->doorbell, &rings);
	pthread_mutex_lock(&thread->lock);

	sample_list samples = thread->queue;
	bool is_closing = thread->is_closing;
	const char *failure = thread->run_failure;

	thread->queue = (sample_list){ 0 };
	pthread_mutex_unlock(&thread->lock);
	vec_each(sample, &samples)
		show(thread, sample);
	vec_free(&samples);
	for (size_t i = 0; i < thread->view_count; i++)
		if (thread->views[i]->poll_input)
			waits[1].fd = thread->views[i]->poll_input(thread->views[i], failure);
	if (is_closing && waits[1].fd < 0)
		return false;
	poll(waits, COUNT_OF(waits), waits[1].fd < 0 ? -1 : LONGEST_WAIT_MS);
	return true;
}

static void *run_views(void *context)
{
	struct view_thread *thread = context;

	pthread_mutex_lock(&thread->lock);
	thread->tid = gettid();
	pthread_cond_signal(&thread->changed);
	pthread_mutex_unlock(&thread->lock);
	while (take_turn(thread))
		;
	pthread_mutex_lock(&thread->lock);
	thread->has_ended = true;
	pthread_cond_signal(&thread->changed);
	pthread_mutex_unlock(&thread->lock);
	return NULL;
}

/* Signals are for the tracing thread, whose waits they must cut short; but a fault is its own. */
static int start_thread(struct view_thread *thread)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t all, before;

	sigfillset(&all);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&thread->handle, NULL, run_views, thread);

	int result = errno ? -1 : 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_mutex_lock(&thread->lock);
	while (!result && !thread->tid)
		pthread_cond_wait(&thread->changed, &thread->lock);
	pthread_mutex_unlock(&thread->lock);
	return result;
}

static void free_thread(struct view_thread *thread)
{
	close_variable(&thread->doorbell);
	diag_clear(&thread->view_failure);
	free(thread);
}

struct view_thread *view_thread_open(struct view *const *views, size_t count, struct diag *diag)
{
	struct view_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct view_thread){
		.views = views,
		.view_count = count,
		.doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (thread->doorbell >= 0 && start_thread(thread) == 0)
		return thread;
	diag_errno(diag, "cannot start a thread for drawing");
	free_thread(thread);
	return NULL;
}

int32_t view_thread_id(const struct view_thread *thread)
{
	return thread->tid;
}

void view_thread_send(struct view_thread *thread, const struct sample *sample)
{
	pthread_mutex_lock(&thread->lock);
	vec_push(&thread->queue, *sample);
	thread->backlog += sample->size;
	pthread_mutex_unlock(&thread->lock);
	eventfd_write(thread->doorbell, 1);
}

size_t view_thread_backlog(struct view_thread *thread)
{
	pthread_mutex_lock(&thread->lock);

	size_t backlog = thread->backlog;

	pthread_mutex_unlock(&thread->lock);
	return backlog;
}

/* With the lock held. */
static void await_change(struct view_thread *thread)
{
	uint64_t limit = pace_clock() + LONGEST_WAIT_MS * MILLISECOND;

	if (pthread_cond_clockwait(&thread->changed, &thread->lock, CLOCK_MONOTONIC,
				   &(struct timespec){ limit / SECOND, limit % SECOND }) == 0)
		return;
	pthread_mutex_unlock(&thread->lock);
	for (size_t i = 0; i < thread->view_count; i++)
		if (thread->views[i]->while_waiting)
			thread->views[i]->while_waiting(thread->views[i]);
	pthread_mutex_lock(&thread->lock);
}

void view_thread_wait(struct view_thread *thread, size_t most)
{
	pthread_mutex_lock(&thread->lock);
	while (thread->backlog > most)
		await_change(thread);
	pthread_mutex_unlock(&thread->lock);
}

int view_thread_check(struct view_thread *thread, struct diag *diag)
{
	pthread_mutex_lock(&thread->lock);

	int result =
		diag_failed(&thread->view_failure) ? diag_forward(diag, &thread->view_failure) : 0;

	pthread_mutex_unlock(&thread->lock);
	return result;
}

int view_thread_close(struct view_thread *thread, struct diag *diag)
{
	pthread_mutex_lock(&thread->lock);
	thread->is_closing = true;
	thread->run_failure = diag_failed(diag) ? strbuf_text(&diag->text) : NULL;
	eventfd_write(thread->doorbell, 1);
	while (!thread->has_ended)
		await_change(thread);
	pthread_mutex_unlock(&thread->lock);
	pthread_join(thread->handle, NULL);

	int result = view_thread_check(thread, diag);

	free_thread(thread);
	return result;
}
