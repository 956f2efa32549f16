/*
 * switch_state.h - what sched_switch's prev_state says of the thread that leaves the CPU.
 *
 * The bits differ between kernels: a dead thread is 16 or 32 now, and was 64 before Linux 4.14. The
 * event's print format names them, as in { 64, "x" }, and the letters have kept their meanings.
 */
#pragma once

#include "backend-tracefs/events/event_format.h"
#include "backend-tracefs/task/task.h"

struct state_bits {
	uint64_t dead, stopped, any;
};

/* Those of Linux 4.14 and later, if the event is NULL or its format names none. */
struct state_bits state_bits_of(const struct event_format *sched_switch);
enum thread_state state_after_switch(const struct state_bits *bits, int64_t prev_state);
