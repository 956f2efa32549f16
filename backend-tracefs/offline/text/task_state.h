/*
 * task_state.h - turns the letters of sched_switch's prev_state into the bits of Linux 4.14 and
 * later: S 1, D 2, T 4, t 8, X 16, Z 32, P 64, I 128, and 256 for a preemption.
 *
 * What a letter means depends on who printed it, and only the other lines can tell:
 *
 * - Before libtraceevent 1.8, trace-cmd names the eight low bits "SDTtZXxW" for every kernel. From
 *   Linux 4.14 that swaps X and Z, and makes x parked and W idle. Before 4.14, x is dead, and W
 *   only marks a sleep as killable, as in "D|W".
 * - Some kernels from 4.14 to 4.19 report each state one bit too high, so S stands for running and
 *   D for S. They give themselves away when the idle task, which never sleeps, leaves in S.
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"

struct state_clues {
	uint64_t trace_cmd_letters; /* all that it has printed alone, not joined by | */
	bool is_one_bit_high;
};

/* Such as "D|K" or "R+". Gives a set of letters, for the functions below. */
bool take_state_letters(struct span *text, bool is_from_trace_cmd, uint64_t *letters);
/* Returns whether that changes how states are decoded. */
bool task_state_note(struct state_clues *clues, uint64_t letters, bool is_idle_task);
uint64_t task_state_decode(const struct state_clues *clues, uint64_t letters);
/* A warning about what the clues leave open, or NULL. */
const char *task_state_doubt(const struct state_clues *clues);
