/*
 * iterator.h - curthread and kernel variables at a tracepoint, in a kernel with no eprobes.
 *
 * A tracepoint with several callbacks runs them from a function of its own, __traceiter_EVENT(). A
 * kprobe there fires just before the event is recorded, on the same CPU, so it can be the event's
 * companion (companion.h). With only one callback the kernel skips that function, so the event is
 * also enabled in an instance that records nothing.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* The name of the function for a tracepoint's tap, or NULL if none can be probed. */
const char *iterator_find(const struct tap *tap);
/* Has the kernel call that function at every hit. */
void iterator_force(const struct tap *tap);
/* The same, for a tracepoint that may have no tap. */
void iterator_force_alone(struct plan *plan, struct site tracepoint);
/* The tap that is to fetch what does not start from an argument: `tap`, or else such a companion.
 */
struct tap *plan_context_tap(struct tap *tap);
/* Whether the hit came while that companion was not yet on, or no longer. */
bool lacks_context(const struct tap *tap, const struct hit *hit);
/* Why an eprobe cannot fetch curthread, or NULL. */
const char *context_eprobe_obstacle(struct system *system);
