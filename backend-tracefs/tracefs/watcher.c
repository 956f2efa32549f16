#include "backend-tracefs/tracefs/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/leftovers.h"

/* A dying run closes its files one by one, and its last perf event can take many seconds. */
enum {
	ATTEMPTS = 40,
	PAUSE_STEP_MICROSECONDS = 100000
};

enum {
	LIFELINE_FD,
	LEASES_FD,
	KEPT_FDS
};

/* Nothing else stays open, so that whoever reads the run's output sees it end. */
static void keep_only(int fds[KEPT_FDS])
{
	for (int i = 0; i < KEPT_FDS; i++)
		fds[i] = fcntl(fds[i], F_DUPFD, KEPT_FDS);
	for (int i = 0; i < KEPT_FDS; i++)
		dup2(fds[i], i);
	closefrom(KEPT_FDS);
}

static void watch(struct tracefs_instance *tracefs, pid_t run)
{
	char byte;

	setsid();
	prctl(PR_SET_NAME, "tracefs-undo"); /* out of the way of `pkill dtracefs` */
	while (read(LIFELINE_FD, &byte, 1) > 0)
		continue;
	for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
		DIAG(ignored);

		if (leftovers_remove(tracefs, run, &ignored) == 0)
			return;
		usleep(attempt * PAUSE_STEP_MICROSECONDS);
	}
}

int watcher_start(struct watcher *watcher, struct tracefs_instance *tracefs, int leases,
		  struct diag *diag)
{
	pid_t run = getpid();
	sigset_t all;
	int ends[2] = { -1, -1 };

	watcher->pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	if (!watcher->pid) {
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, NULL);
		close(ends[1]);
		keep_only((int[]){ ends[0], leases });
		watch(tracefs, run);
		_exit(0);
	}
	if (watcher->pid < 0) {
		diag_errno(diag, "cannot start the process that cleans up after a crash");
		close_variable(&ends[1]);
	}
	close_variable(&ends[0]);
	watcher->lifeline = ends[1];
	return watcher->pid < 0 ? -1 : 0;
}

void watcher_stop(struct watcher *watcher)
{
	kill(watcher->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(watcher->pid, NULL, 0));
	close(watcher->lifeline);
}
