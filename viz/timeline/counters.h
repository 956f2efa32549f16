/*
 * counters.h - values that last until they are next set, such as a CPU's frequency.
 *
 * A viewer carries a graph's value on to its next point, and the format cannot say "not known". So
 * a counter that a gap interrupts is drawn as slices, each named by its value. Which counters those
 * are is known only at the end, so their values wait in a temporary file.
 */
#pragma once

#include "dcore/base/table.h"
#include "viz/timeline/trace_events.h"

struct canvas;

struct counters {
	struct table by_name; /* of struct counter, by process and name */
	FILE *stretches;
};

void counters_init(struct counters *counters);
int counters_open(struct counters *counters, struct diag *diag);
void counters_free(struct counters *counters);

/* `unit` must last. False if it cannot be drawn: in a gap, it may be set again unseen. */
bool counter_set(struct canvas *canvas, int32_t pid, const char *name, const char *unit,
		 int64_t value);
/* A gap begins now. */
void counters_cut(struct canvas *canvas);
int counters_draw(struct canvas *canvas, struct diag *diag);
