#include "backend-tracefs/kernel/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/kernel/tracefs.h"

enum {
	BUSY_RETRIES = 100,
	BUSY_PAUSE_MICROSECONDS = 20000
};

struct progress {
	volatile size_t begun[PHASE_COUNT]; /* steps of each phase that may have taken effect */
};

struct journal {
	int tracefs;
	const struct steps *steps;
	struct progress *progress;
	pid_t watcher;
	int lifeline; /* the watcher acts when this closes */
};

static int take_step(int tracefs, const struct step *step)
{
	switch (step->kind) {
	case STEP_MKDIR:
		return mkdirat(tracefs, step->path, 0750);
	case STEP_RMDIR:
		return unlinkat(tracefs, step->path, AT_REMOVEDIR);
	default:
		return tracefs_write(tracefs, step->path,
				     step->kind == STEP_WRITE ? O_TRUNC : O_APPEND, step->text);
	}
}

static int undo_step(int tracefs, const struct step *step, struct diag *diag)
{
	struct step undo = { .kind = STEP_APPEND, .path = step->path, .text = step->undo };

	if (step->kind == STEP_MKDIR)
		undo.kind = STEP_RMDIR;
	else if (!step->undo)
		return 0;
	/* Someone may be looking at a file in the instance, or a dying run still has it open. */
	for (int retries = 0; take_step(tracefs, &undo) < 0; retries++) {
		if (errno == ENOENT || errno == ENODEV)
			break;
		if (errno != EBUSY || retries == BUSY_RETRIES)
			return diag_errno(diag, "cannot remove %s %s from tracefs", step->path,
					  step->text);
		usleep(BUSY_PAUSE_MICROSECONDS);
	}
	return 0;
}

static int undo_all(struct journal *journal, struct diag *diag)
{
	int result = 0;

	for (int phase = PHASE_COUNT - 1; phase >= 0; phase--) {
		volatile size_t *begun = &journal->progress->begun[phase];

		for (; *begun; (*begun)--)
			result |= undo_step(journal->tracefs,
					    &journal->steps->phases[phase].items[*begun - 1], diag);
	}
	return result;
}

/* Holds nothing else open, so that whoever reads the run's output sees it end. */
static void watch(struct journal *journal, int lifeline)
{
	enum {
		LIFELINE_FD,
		TRACEFS_FD
	};
	int tracefs = fcntl(journal->tracefs, F_DUPFD, TRACEFS_FD + 1);
	sigset_t all;
	char byte;
	DIAG(diag);

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "tracefs-undo"); /* out of the way of `pkill dtracefs` */
	dup2(lifeline, LIFELINE_FD);
	journal->tracefs = dup2(tracefs, TRACEFS_FD);
	closefrom(TRACEFS_FD + 1);
	while (read(LIFELINE_FD, &byte, 1) > 0)
		continue;
	undo_all(journal, &diag);
}

struct journal *journal_open(int tracefs, const struct steps *steps, struct diag *diag)
{
	struct journal journal = { .tracefs = tracefs, .steps = steps };
	int ends[2];

	journal.progress = mmap(NULL, sizeof(*journal.progress), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (journal.progress == MAP_FAILED || pipe2(ends, O_CLOEXEC) < 0 ||
	    (journal.watcher = fork()) < 0) {
		diag_errno(diag, "cannot start the process that cleans up after a crash");
		return NULL;
	}
	if (!journal.watcher) {
		close(ends[1]);
		watch(&journal, ends[0]);
		_exit(0);
	}
	close(ends[0]);
	journal.lifeline = ends[1];
	return memcpy(xmalloc(sizeof(journal)), &journal, sizeof(journal));
}

static int report_failure(struct journal *journal, const struct step *step, struct diag *diag)
{
	if (step->kind == STEP_MKDIR)
		return diag_errno(diag, "cannot create %s in tracefs", step->path);
	diag_errno(diag, "the kernel refused '%s' in %s", step->text, step->path);
	tracefs_note_error_log(journal->tracefs, step->path, step->text, diag);
	return -1;
}

int journal_run(struct journal *journal, enum phase phase, struct diag *diag)
{
	vec_each(step, &journal->steps->phases[phase]) {
		journal->progress->begun[phase]++;
		if (take_step(journal->tracefs, step) < 0) {
			journal->progress->begun[phase]--;
			return report_failure(journal, step, diag);
		}
	}
	return 0;
}

int journal_close(struct journal *journal, struct diag *diag)
{
	if (!journal)
		return 0;

	int result = undo_all(journal, diag);

	close(journal->lifeline);
	TEMP_FAILURE_RETRY(waitpid(journal->watcher, NULL, 0));
	munmap(journal->progress, sizeof(*journal->progress));
	free(journal);
	return result;
}
