/*
 * loss.h - keeps a lost firing from turning into a false value.
 *
 * Suppose that a call's return and the thread's next entry are lost. `self->t` would then pair the
 * first entry with the second return. So whatever a lost firing could have written is discarded,
 * and is unknown until it is assigned. Tested by itself or against a constant, an unknown variable
 * is 0, so `/self->t/` fails. Any other statement or predicate that reads one is skipped, and what
 * that would have written is unknown too.
 */
#pragma once

#include "dcore/analysis/effects.h"
#include "dcore/vm/known.h"

struct vm;

struct loss {
	bool has_happened; /* since then, the clauses with checks are run */
	bool is_under_way;
	struct effects at_risk; /* of the firings that are being lost */
	struct known known;
	bool *unknown_locals; /* by variable */
	bool has_short_totals;
	bool *short_totals; /* by variable: globals that only count, and lack lost firings */
	uint64_t discards, skips;
};

void loss_init(struct vm *vm);
void loss_free(struct loss *loss);

/* These are for a VM in which a loss has happened. */
void loss_begin_firing(struct vm *vm);
void loss_end_firing(struct vm *vm);
void loss_move_thread(struct vm *vm, int32_t tid, int32_t new_tid);
void loss_note_assignment(struct vm *vm, const struct variable *variable, struct key key);
bool loss_has_spared(struct vm *vm, const struct variable *variable, struct key key);
/* After a clause: says which short totals a tick or END has printed, and notes their resets. */
void loss_report_totals(struct vm *vm, bool has_printed);
/* Returns where the clause goes on. */
const struct instruction *loss_skip_statement(struct vm *vm, const struct instruction *read);
