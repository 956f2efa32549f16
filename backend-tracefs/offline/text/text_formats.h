/*
 * text_formats.h - makes up a format file for each event in a text, and encodes its lines as binary
 * records of that format.
 *
 * Every line is shown to text_formats_learn(). An event then has the fields that all its
 * lines have, each with a type that fits all of them, so that no record holds a made-up value.
 * After "e: a=10 b=1" and "e: a=1f", e has one field, the string a.
 */
#pragma once

#include "backend-tracefs/offline/input/file_catalog.h"
#include "backend-tracefs/offline/text/context.h"
#include "backend-tracefs/offline/text/symbols.h"
#include "backend-tracefs/offline/text/task_state.h"
#include "backend-tracefs/offline/text/text_event.h"

struct text_formats {
	struct table by_name;
	VEC(struct text_format *) list;
	struct text_format *recent[256]; /* by a cheap hash of the name; or NULL */
	struct text_symbols symbols;
	bool has_wide_syscall_value; /* so the kernel's long has 64 bits */
	bool is_x86;		     /* it has an event that no other processor has */
	struct state_clues state_clues;
	bool has_undecoded_flags; /* an openat was left out for want of is_x86 */
	bool has_narrow_error;	  /* a return was encoded as a 32-bit kernel's */
	bool is_stale; /* what has been learnt would change records that are encoded already */
};

void text_formats_init(struct text_formats *formats);
/* A line that may have been cut can start a new kind, but takes no field from one. */
void text_formats_learn(struct text_formats *formats, const struct text_event *event,
			bool may_be_cut);
/* From an event that is known by its name alone. */
void text_formats_remove_field(struct text_formats *formats, struct span event, struct span field);
/* Once all is learnt. The format texts go into the arena. */
void text_formats_publish(struct text_formats *formats, struct file_catalog *catalog,
			  struct arena *arena);
/* False if the event does not fit its kind. */
bool text_formats_encode(struct text_formats *formats, const struct text_event *event,
			 const struct line_context *context, struct strbuf *record);
void text_formats_free(struct text_formats *formats);
