/*
 * self_tests.h - trials with known answers, for what a kernel may accept and then get wrong.
 *
 * Each runs only when a program needs its answer, and once in a boot.
 */
#pragma once

#include "backend-tracefs/system/trial.h"

/* Whether a kprobe can be put on the function, whose name is the subject. */
trial_body try_kprobe_on;
/* Whether a kretprobe in getpgid(), whose definition is the subject, has its argument as `first`.
 */
trial_body try_argument_at_return;
/* Whether an eprobe fetches all of a `char *` field. */
trial_body try_eprobe_pointer;
