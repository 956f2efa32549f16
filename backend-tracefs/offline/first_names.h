/*
 * first_names.h - what a recording's threads were called at first.
 *
 * A file lists each thread under the last name that the kernel saw, so a bash that went on to exec
 * ls is listed as ls. The name at the start is the one in the earliest record that has one, such as
 * sched_switch's prev_comm; if an exec comes before any, it is unknown.
 */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

enum {
	NAMES_NO_THREAD = 100
};

struct first_names;

/* NULL if none of the capture's formats names a thread. The capture owns it. */
struct first_names *first_names_create(struct capture_file *capture);
/* A number below NAMES_NO_THREAD if the event names one. `names` may be NULL. */
uint8_t first_names_find_event(const struct first_names *names, uint16_t id);
/* Updates the capture's threads, from records in any order. */
void first_names_note(struct first_names *names, uint8_t event, const struct record *record,
		      size_t stream);
