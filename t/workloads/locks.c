/*
 * Takes a mutex and a rwlock in known ways. Each is waited for once, by a second thread.
 * With the word "wait", first makes the file "waiting" and waits for the file "go".
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
pthread_mutex_t waited = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t robust;
pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;

static volatile pid_t waiter;

static void *wait_for_locks(void *which)
{
	waiter = gettid();
	if (which == &plain) {
		pthread_mutex_lock(&plain);
		pthread_mutex_unlock(&plain);
	} else {
		pthread_rwlock_rdlock(&shared);
		pthread_rwlock_unlock(&shared);
	}
	return NULL;
}

static int waiter_is_in_futex(void)
{
	char text[64];

	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", waiter);

	FILE *file = fopen(text, "r");
	int is_in = file && fgets(text, sizeof(text), file) && strtol(text, NULL, 10) == SYS_futex;

	if (file)
		fclose(file);
	return is_in;
}

static pthread_t start_waiter(void *lock)
{
	pthread_t thread;

	waiter = 0;
	pthread_create(&thread, NULL, wait_for_locks, lock);
	while (!waiter_is_in_futex())
		usleep(10000);
	return thread;
}

static void lock_twice(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	if (pthread_mutex_lock(mutex) == 0)
		pthread_mutex_unlock(mutex);
	pthread_mutex_unlock(mutex);
}

/* Only the last two of these let go of their mutex. */
static void fail_and_wait(void)
{
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	const struct timespec past = { 0 }, invalid = { .tv_nsec = -1 };

	pthread_mutex_unlock(&checked);
	pthread_cond_wait(&never, &nested);
	pthread_mutex_lock(&waited);
	pthread_cond_timedwait(&never, &waited, &invalid);
	pthread_cond_clockwait(&never, &waited, CLOCK_BOOTTIME, &past);
	pthread_cond_timedwait(&never, &waited, &past);
	pthread_cond_clockwait(&never, &waited, CLOCK_MONOTONIC, &past);
	pthread_mutex_unlock(&waited);
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t attributes;
	pthread_t thread;

	if (argc > 1 && !strcmp(argv[1], "wait")) {
		close(creat("waiting", 0600));
		while (access("go", F_OK) < 0)
			usleep(20000);
	}
	pthread_mutex_lock(&plain);
	if (pthread_mutex_trylock(&plain) == 0)
		return 1;
	thread = start_waiter(&plain);
	pthread_mutex_unlock(&plain);
	pthread_join(thread, NULL);

	pthread_rwlock_wrlock(&shared);
	thread = start_waiter(&shared);
	pthread_rwlock_unlock(&shared);
	pthread_join(thread, NULL);

	lock_twice(&nested);
	lock_twice(&checked);
	fail_and_wait();

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&robust, &attributes);
	pthread_mutex_lock(&robust);
	return pthread_mutex_unlock(&robust);
}
