/* pattern.h - reads a known event's values back from the way the kernel prints them. */
#pragma once

#include "backend-tracefs/offline/text/known_events.h"

/* Adds the values to the event if the text fits one of the patterns. */
/* With `extra`, more words must follow the pattern, and are put there. */
bool pattern_match(const struct known_event *known, struct span text, struct span *extra,
		   struct text_event *event);
/* "1, 7ffc, 0, 0, 0, 0" */
bool take_syscall_arguments(struct span *text, uint64_t arguments[SYSCALL_ARGUMENTS]);
