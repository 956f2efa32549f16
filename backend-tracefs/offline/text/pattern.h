/* pattern.h - reads a known event's values back from the way the kernel prints them. */
#pragma once

#include "backend-tracefs/offline/text/known_events.h"
#include "dcore/base/arena.h"

/* All of one event's. */
struct patterns;

const struct patterns *patterns_compile(struct arena *arena, const struct known_event *known);
/*
 * Gives the event its values if the text fits one of them. With `extra`, more words must follow the
 * pattern, and are put there.
 */
bool patterns_match(const struct patterns *patterns, struct span text, struct span *extra,
		    struct text_event *event);
/* "1, 7ffc, 0, 0, 0, 0" */
bool take_syscall_arguments(struct span *text, uint64_t arguments[SYSCALL_ARGUMENTS]);
