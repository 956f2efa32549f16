/*
 * set_up_monitor.h - keeps a slow stage of setting up from looking like a hang.
 *
 * Much of such a stage is spent in single calls to the kernel or a library. So a thread of its own
 * shows a line on a terminal, and looks out for Ctrl-C.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#define INTERRUPTED_SET_UP "interrupted before tracing began"

struct set_up_stage {
	const char *title;
	size_t step_count; /* or 0 */
	/* Optional. It is called on the monitor's thread once `interrupted` is set. */
	void (*abandon)(void *context);
	void *context;
	const volatile sig_atomic_t *interrupted;
};

struct set_up_monitor;

/* Nothing else may write to the terminal until it is stopped. The other functions take NULL. */
struct set_up_monitor *set_up_monitor_start(struct set_up_stage stage);
void set_up_monitor_count_step(struct set_up_monitor *monitor);
/* Wipes the line. */
void set_up_monitor_stop(struct set_up_monitor *monitor);
