/* families.c - processes that fork, exec and change cgroups. Each marks its work with a number. */
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAUSE_MICROSECONDS = 300000
};

__attribute__((noinline)) void mark(long number);

/* For pid probes, and for syscall::getsid:entry. */
void mark(long number)
{
	syscall(SYS_getsid, number);
}

static void mark_once(long number)
{
	mark(number);
}

static void become(const char *mode, const char *number)
{
	MUST(execl("/proc/self/exe", "families", mode, number, NULL));
}

static void in_child(void (*work)(long), long number)
{
	pid_t child = MUST(fork());

	if (!child) {
		work(number);
		_exit(0);
	}
	MUST(waitpid(child, NULL, 0));
}

static void exec_and_mark(long unused)
{
	(void)unused;
	become("mark", "3");
}

static void raise_children(long count)
{
	while (count--) {
		in_child(mark_once, 2);
		in_child(exec_and_mark, 0);
		mark(1);
	}
}

/* So many marks of 1 in a child, and of 2 and 3 in its children, which share its CPU. */
static void grow_tree(long count)
{
	move_to_cpu(0);
	in_child(raise_children, count);
}

/* Marks well after its parent has gone. */
static void daemonize(long number)
{
	if (MUST(fork()))
		return;
	usleep(PAUSE_MICROSECONDS);
	mark(number);
}

/* A worker is there from the start. It marks, in a child too, for each line that it reads. */
static void prefork(long number)
{
	if (MUST(fork())) {
		MUST(wait(NULL));
		return;
	}
	MUST(write(STDOUT_FILENO, "ready\n", strlen("ready\n")));
	while (getchar() != EOF) {
		mark(number);
		in_child(mark_once, number + 1);
	}
}

static void put_own_id(const char *file)
{
	int fd = MUST(open(file, O_WRONLY));

	MUST(write(fd, "0", 1));
	close(fd);
}

static pthread_barrier_t turn;

static void *mark_in_turns(void *unused)
{
	for (long number = 20; number <= 22; number++) {
		pthread_barrier_wait(&turn);
		mark(number);
		pthread_barrier_wait(&turn);
	}
	return unused;
}

/*
 * Moves by the files that $FIRST, $SECOND and $THIRD name. After each move it marks, from 10 on,
 * and so does another thread, from 20, and a new child, from 30.
 */
static void move_about(long unused)
{
	static const char *const files[] = { "FIRST", "SECOND", "THIRD" };
	pthread_t thread;

	(void)unused;
	pthread_barrier_init(&turn, NULL, 2);
	REQUIRE(pthread_create(&thread, NULL, mark_in_turns, NULL) == 0);
	for (long i = 0; i < 3; i++) {
		put_own_id(getenv(files[i]) ?: "");
		mark(10 + i);
		pthread_barrier_wait(&turn);
		pthread_barrier_wait(&turn);
		in_child(mark_once, 30 + i);
	}
	pthread_join(thread, NULL);
}

/* Makes a child in the current folder's cgroup, which marks after so many milliseconds. */
static void clone_into(long delay)
{
	struct clone_args how = { .flags = CLONE_INTO_CGROUP,
				  .exit_signal = SIGCHLD,
				  .cgroup = MUST(open(".", O_RDONLY)) };

	if (!MUST(syscall(SYS_clone3, &how, sizeof(how)))) {
		usleep(delay * 1000);
		mark(41);
		_exit(0);
	}
	MUST(wait(NULL));
	mark(40);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "mark", mark_once },
					     { "tree", grow_tree },
					     { "daemon", daemonize },
					     { "prefork", prefork },
					     { "move", move_about },
					     { "into", clone_into },
					     { 0 } };

	return run_mode(modes, argc, argv);
}
