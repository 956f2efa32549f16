/* known_events.h - events whose system, fields and types we know from the kernel. */
#pragma once

#include "backend-tracefs/offline/text/text_event.h"

enum {
	MOST_KNOWN_FIELDS = 11
};

/*
 * In a pattern, ~ is one or more spaces. %NC is a value for field number N, a hexadecimal digit, or
 * for none if N is _, printed in the way C:
 *
 *   d decimal            x hexadecimal        c a task's name     s any text    w a word
 *   A six arguments      D major,minor        H [un]handled       I class,hint,level
 *   T a task's state, as the kernel prints it         P the same, as trace-cmd does
 *   B false or true      F seconds, for nanoseconds               L timerlat's context
 *   S a TCP state        Y an address family                      Z not at all, being 0
 *
 * So "irq=%0d ret=%1H" reads "irq=30 ret=handled" as 30 for field 0 and 1 for field 1.
 * A field that the matching pattern does not have is left out of the event.
 */
struct known_event {
	const char *system;
	const char *names[5];
	struct known_field {
		const char *name;
		enum value_type type;
	} fields[MOST_KNOWN_FIELDS + 1];
	const char *patterns[8];
};

/* NULL for another event. */
const struct known_event *known_event_find(struct span name);
/* The usual system of an event of this name, or NULL. */
const char *usual_system(struct span name);
