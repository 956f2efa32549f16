/*
 * self_tests.h - trials with known answers, for what a kernel may accept and then get wrong.
 *
 * Each runs only when a program needs its answer, and once in a boot.
 */
#pragma once

#include "backend-tracefs/system/trial.h"

/* Whether a kprobe can be put on the function, whose name is the subject. */
trial_body try_kprobe_on;
/* Whether a datagram and the three segments that open a connection pass that function. */
trial_body try_packets_through;
/* Whether both readv() and preadv() pass that function, or both of those that write. */
trial_body try_vectors_through;
/* Whether a kretprobe in getpgid(), whose definition is the subject, has its argument as `first`.
 */
trial_body try_argument_at_return;
/* Whether an eprobe fetches all of a `char *` field. */
trial_body try_eprobe_pointer;
/* Whether an eprobe records just the hits that its condition allows. */
trial_body try_eprobe_filter;
/* Whether a kprobe is refused for a name that two functions have. */
trial_body try_shared_name;
/* Whether a kprobe whose fetch faults has no misses. */
trial_body try_faulting_kprobe;
/* Whether a kretprobe with one slot has a miss when two calls overlap. */
trial_body try_crowded_kretprobe;
/* Whether the stack at a kretprobe has the address that the function returns to. */
trial_body try_return_stack;
/* Whether a kprobe, whose definition is the subject, has a sampled call's argument as `first`. */
trial_body try_argument_in_sample;
/* Whether a stacktrace trigger writes to its instance. If not, the top-level buffer gets a stack.
 */
trial_body try_stack_trigger;
/* Whether a kprobe reads user memory with a plain load; and an eprobe. */
trial_body try_user_load_by_kprobe, try_user_load_by_eprobe;
/* Whether a uprobe's string keeps a length behind a bad pointer, and only then. */
trial_body try_string_lengths;
