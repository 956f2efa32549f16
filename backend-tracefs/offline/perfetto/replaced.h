/*
 * replaced.h - finds the fields of generic events whose values may be Perfetto's and not the
 * kernel's.
 *
 * Perfetto writes a `void *` as a serial number, and a dev_t as user space has it, and a generic
 * event does not say which of its unsigned fields those are. Serial numbers count up from 1, so a
 * field is the kernel's if it is ever 0, or ever higher than any of them can be.
 */
#pragma once

#include "backend-tracefs/offline/text/text_formats.h"

struct replaced_fields {
	struct table ranges; /* by the addresses of the event's name and the field's */
	uint64_t highest_serial;
};

void replaced_fields_init(struct replaced_fields *fields);
void replaced_fields_free(struct replaced_fields *fields);

/* Takes, in the trace's order, every value of any event that could be a serial number. */
static inline void replaced_fields_count(struct replaced_fields *fields, uint64_t value)
{
	fields->highest_serial += value == fields->highest_serial + 1;
}

/* Takes a generic event, whose names must last. */
void replaced_fields_note(struct replaced_fields *fields, const struct text_event *event);
/* Takes those in doubt out of their formats, and appends "EVENT.FIELD, ..." to `names`. */
void replaced_fields_remove(const struct replaced_fields *fields, bool is_trace_whole,
			    struct text_formats *formats, struct strbuf *names);
