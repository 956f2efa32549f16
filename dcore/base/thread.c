#include "dcore/base/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "dcore/base/alloc.h"

struct launch {
	void (*work)(void *context);
	void *context;
	pid_t tid;
	sem_t has_begun;
};

static void *begin(void *opaque)
{
	struct launch *launch = opaque;
	void (*work)(void *context) = launch->work;
	void *context = launch->context;

	launch->tid = gettid();
	sem_post(&launch->has_begun);
	work(context);
	return NULL;
}

pid_t thread_start(pthread_t *handle, void (*work)(void *context), void *context)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	struct launch launch = { work, context, .tid = -1 };
	sigset_t all, before;

	sem_init(&launch.has_begun, false, 0);
	sigfillset(&all);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int error = pthread_create(handle, NULL, begin, &launch);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		TEMP_FAILURE_RETRY(sem_wait(&launch.has_begun));
	sem_destroy(&launch.has_begun);
	errno = error;
	return launch.tid;
}
