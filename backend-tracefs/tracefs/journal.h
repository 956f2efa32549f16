/*
 * journal.h - takes steps, and makes sure that they are taken back.
 *
 * Probes and triggers outlive the process that made them. So a watcher process waits for this one
 * to die, and then removes whatever has the run's name. If it dies too, the next run does.
 */
#pragma once

#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/steps.h"

struct journal;

/* A process has one at a time. It first removes what dead runs left. */
struct journal *journal_open(struct tracefs_instance *tracefs, struct diag *diag);
/* The same, but other runs' leftovers stay, as `doctor` and --explain must leave them. */
struct journal *journal_open_for_trial(struct tracefs_instance *tracefs, struct diag *diag);
/* Fails with errno. */
int journal_take(struct journal *journal, const struct step *step, struct diag *diag);
/* Takes the steps of one phase, up to the first that fails, with errno. Others may follow. */
int journal_run(struct journal *journal, const struct steps *steps, enum phase phase,
		struct diag *diag);
/* Undoes all that was done. Every file of the run's instances must be closed first. */
int journal_close(struct journal *journal, struct diag *diag);
