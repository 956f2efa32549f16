/* vm.h - runs a program's clauses, one firing at a time. It defines what a program means. */
#pragma once

#include <stdio.h>

#include "dcore/base/int128.h"
#include "dcore/host/host.h"

struct aggregation_snapshot;
struct gains;
struct printer;
struct vm;

struct vm *vm_create(const struct program *program, struct host *host, struct printer *printer);
void vm_free(struct vm *vm);
/* Makes rand() repeatable. */
void vm_seed_random(struct vm *vm, uint64_t seed);

/* Runs the probe's clauses in order. A clause that faults fires ERROR. After exit(), only END. */
void vm_fire(struct vm *vm, const struct firing *firing);
/* Whether exit() has run. `status` may be NULL. */
bool vm_has_exited(const struct vm *vm, int *status);
/* The same, for a loop that cannot afford a call. */
const bool *vm_exit_flag(const struct vm *vm);
/* Frees the thread's self-> variables, so that the next thread with its id starts clean. */
void vm_forget_thread(struct vm *vm, int32_t tid);
/* A thread that calls exec takes its leader's id. */
void vm_renumber_thread(struct vm *vm, int32_t old_tid, int32_t new_tid);

/* How a probe's firings go missing, as bits. Recordings have these numbers. */
enum {
	LOST_RECORDS = 1, /* the kernel has still run the clauses that it can */
	MISSED_HITS = 2,
	MISSED_INTERRUPTS = 4, /* whole ones, whose self-> variables are not the thread's to keep */
	ALL_LOSSES = 7
};

/* Until the next call, these firings may be missing; see loss.h. `losses` is by enabled probe. */
void vm_set_gap(struct vm *vm, const uint8_t *losses);
/* Some firings are missing, though nobody can say where. */
void vm_note_missed_firings(struct vm *vm);
/* The kernel could not count some events for it. */
void vm_note_incomplete(struct vm *vm, const struct aggregation *aggregation);

/*
 * Adds `count` events that were aggregated elsewhere. `value` is their total for sum and avg,
 * their extreme for min and max, and any value in their bucket for a distribution.
 */
void vm_merge_row(struct vm *vm, const struct aggregation *aggregation,
		  const union scalar_or_text *keys, uint64_t count, struct int128 value);

/* Several are joined on their keys, as by printa(). The caller frees it with snapshot_free(). */
struct aggregation_snapshot *
vm_snapshot(struct vm *vm, const struct aggregation *const *aggregations, size_t count);

/* From now on, what is added to an aggregation is also kept for vm_take_changes(). */
void vm_keep_changes(struct vm *vm);
/* What was added since the last call; see changes_take(). It lasts no longer than the VM. */
size_t vm_take_changes(struct vm *vm, struct gains *gains);

struct vm_activity {
	uint64_t firings;
	uint64_t merged; /* the counts given to vm_merge_row() */
};

/* Since the last call. */
struct vm_activity vm_take_activity(struct vm *vm);

/* Reports the VM's own drops since the last call, and the errors that it has held back. */
void vm_report_drops(struct vm *vm);
/* Forgets all results so far, but not the variables, and from now on prints there. */
void vm_start_afresh(struct vm *vm, struct printer *printer);
/* Before END: prints what bufpolicy=ring has kept. */
void vm_begin_ending(struct vm *vm);
/* After END: prints each aggregation that printa() has not. */
void vm_finish(struct vm *vm);
/* For -S. */
void vm_disassemble(const struct program *program, FILE *out);
