/*
 * entry_stack.h - the stack at a function's entry, where a stack trace ends in the kprobe itself.
 *
 * On 32-bit Arm an optimised kprobe runs from a copy of a template, which has no unwind table. perf
 * starts from the registers at the probe instead. So it samples one more kprobe, which fires first.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

bool entry_stack_is_sampled(const struct tap *tap);
/* For such a tap, once its parts are defined. */
void entry_stack_define(struct tap *tap, const char *filter);
/* Completes a hit's stack. Returns false, having counted a drop, if it cannot. */
bool entry_stack_claim(const struct tap *tap, struct hit *hit);
