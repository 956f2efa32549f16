/*
 * journal.h - takes steps, and makes sure that they are taken back.
 *
 * Probes and triggers outlive the process that made them. So each step is noted before it is
 * taken, in memory shared with a watcher process, which undoes them if this one dies.
 */
#pragma once

#include "backend-tracefs/kernel/steps.h"
#include "dcore/base/diag.h"

struct journal;

/* The steps must be complete, and must outlast the journal. */
struct journal *journal_open(int tracefs, const struct steps *steps, struct diag *diag);
int journal_run(struct journal *journal, enum phase phase, struct diag *diag);
/* Undoes all that was done. Every file of the run's instances must be closed first. */
int journal_close(struct journal *journal, struct diag *diag);
