#include "backend-tracefs/tracefs/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/instance_room.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/leftovers.h"
#include "backend-tracefs/tracefs/watcher.h"

enum {
	PAUSES = 100,
	PAUSE_MICROSECONDS = 20000
};

struct journal {
	struct tracefs_instance *tracefs;
	int leases;
	struct arena arena;
	VEC(struct step) undos; /* oldest first */
	struct watcher watcher;
	int pauses; /* spent on waiting for others to let go of something */
};

static int take_step(struct tracefs_instance *tracefs, const struct step *step)
{
	switch (step->kind) {
	case STEP_MKDIR:
		return tracing_mkdir(tracefs, step->path);
	case STEP_RMDIR:
		return tracing_rmdir(tracefs, step->path);
	default:
		return tracing_write(tracefs, step->path,
				     step->kind == STEP_WRITE ? O_TRUNC : O_APPEND, step->text);
	}
}

static bool pause_for_others(struct journal *journal)
{
	if (journal->pauses == PAUSES)
		return false;
	journal->pauses++;
	usleep(PAUSE_MICROSECONDS);
	return true;
}

static bool undo_step(struct journal *journal, const struct step *undo)
{
	while (take_step(journal->tracefs, undo) < 0)
		if (errno != EBUSY ||
		    (undo->kind == STEP_RMDIR &&
		     leftovers_is_kept_by_other_runs(journal->tracefs, undo->path)) ||
		    !pause_for_others(journal))
			return false;
	return true;
}

static int undo_all(struct journal *journal, struct diag *diag)
{
	bool is_undone = true;

	if (leftovers_check_removable(journal->tracefs, getpid(), diag) < 0)
		return -1;
	journal->pauses = 0;
	for (size_t i = journal->undos.count; is_undone && i-- > 0;)
		is_undone = undo_step(journal, &journal->undos.items[i]);

	int result = is_undone ? 0 : leftovers_remove(journal->tracefs, getpid(), diag);

	leftovers_remove_abandoned(journal->tracefs);
	return result;
}

/* An earlier run with the same id counts as dead. Another's that will not go is no obstacle. */
static int take_over_name(struct journal *journal, bool removes_others, struct diag *diag)
{
	run_list dead = { 0 };
	int result = 0;

	while (!lease_take(journal->leases, getpid()))
		if (!pause_for_others(journal))
			return diag_fail(diag,
					 "an earlier run with the process id %d is still being "
					 "removed from tracefs: try again",
					 getpid());
	leftovers_find(journal->tracefs, journal->leases, &dead);
	vec_each(run, &dead) {
		DIAG(ignored);

		if (*run == getpid()) {
			result = leftovers_remove(journal->tracefs, *run, diag);
		} else {
			if (removes_others)
				leftovers_remove(journal->tracefs, *run, &ignored);
			lease_give_back(journal->leases, *run);
		}
	}
	vec_free(&dead);
	return result;
}

static struct journal *open_journal(struct tracefs_instance *tracefs, bool removes_others,
				    struct diag *diag)
{
	struct journal journal = { tracefs, .leases = leases_open(tracefs, diag) };

	if (journal.leases >= 0 && take_over_name(&journal, removes_others, diag) == 0 &&
	    watcher_start(&journal.watcher, tracefs, journal.leases, diag) == 0)
		return memcpy(xmalloc(sizeof(journal)), &journal, sizeof(journal));
	close_variable(&journal.leases);
	return NULL;
}

struct journal *journal_open(struct tracefs_instance *tracefs, struct diag *diag)
{
	return open_journal(tracefs, true, diag);
}

struct journal *journal_open_for_trial(struct tracefs_instance *tracefs, struct diag *diag)
{
	return open_journal(tracefs, false, diag);
}

static int report_failure(struct journal *journal, const struct step *step, struct diag *diag)
{
	int error = errno;

	if (step->kind == STEP_MKDIR)
		diag_errno(diag, "cannot create %s in tracefs", step->path);
	else
		diag_errno(diag, "the kernel refused '%s' in %s", step->text, step->path);
	tracing_note_error_log(journal->tracefs, step->path, step->text, diag);
	tracing_note_access(journal->tracefs, error, diag);
	errno = error;
	return -1;
}

static void note_undo(struct journal *journal, const struct step *step)
{
	if (step->kind != STEP_MKDIR && !step->undo)
		return;
	vec_push(&journal->undos,
		 (struct step){ step->kind == STEP_MKDIR ? STEP_RMDIR : STEP_APPEND,
				arena_strdup(&journal->arena, step->path),
				.text = arena_strdup(&journal->arena, step->undo ?: "") });
}

int journal_take(struct journal *journal, const struct step *step, struct diag *diag)
{
	/* The kernel would take a second line for a second command. */
	if (strchr(step->text, '\n'))
		return diag_fail(diag, "'%s' is not one command for %s", step->text, step->path);
	if (step->kind == STEP_MKDIR && check_room_for_instance(journal->tracefs, diag) < 0) {
		errno = ENOMEM;
		return -1;
	}
	if (take_step(journal->tracefs, step) == 0)
		note_undo(journal, step);
	else if (!step->may_be_refused ||
		 (errno != EINVAL && errno != EILSEQ && errno != ENOENT && errno != EACCES))
		return report_failure(journal, step, diag);
	return 0;
}

int journal_run(struct journal *journal, const struct steps *steps, enum phase phase,
		struct diag *diag)
{
	vec_each(step, &steps->phases[phase])
		if (journal_take(journal, step, diag) < 0)
			return -1;
	return 0;
}

int journal_close(struct journal *journal, struct diag *diag)
{
	if (!journal)
		return 0;

	DIAG(cause);
	int result = undo_all(journal, &cause);

	if (result < 0) {
		diag_note(&cause, NO_LOC,
			  "once that has changed, 'dtracefs clean' removes what is left");
		diag_add(diag, &cause);
	}
	watcher_stop(&journal->watcher);
	close(journal->leases);
	vec_free(&journal->undos);
	arena_free(&journal->arena);
	free(journal);
	return result;
}
