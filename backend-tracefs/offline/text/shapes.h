/*
 * shapes.h - the record layout of each kind of event in a text, and the records themselves.
 *
 * A first pass shows every event to shapes_learn(). A kind then has the fields that all its lines
 * have, each with a type that fits all of them, so that no record holds a made-up value.
 */
#pragma once

#include "backend-tracefs/offline/input/file_catalog.h"
#include "backend-tracefs/offline/text/context.h"
#include "backend-tracefs/offline/text/symbols.h"
#include "backend-tracefs/offline/text/task_state.h"
#include "backend-tracefs/offline/text/text_event.h"

struct shapes {
	struct table by_name;
	VEC(struct shape *) list;
	struct text_symbols symbols;
	bool has_wide_syscall_value; /* so the kernel's long has 64 bits */
	bool is_x86;		     /* it has an event that no other processor has */
	struct state_clues state_clues;
	bool has_undecoded_flags; /* an openat was left out for want of is_x86 */
};

void shapes_init(struct shapes *shapes);
/* A line that may have been cut can start a new kind, but takes no field from one. */
void shapes_learn(struct shapes *shapes, const struct text_event *event, bool may_be_cut);
/* Ends the learning. The format texts go into the arena. */
void shapes_publish(struct shapes *shapes, struct file_catalog *catalog, struct arena *arena);
/* False if the event does not fit its kind. */
bool shapes_encode(struct shapes *shapes, const struct text_event *event,
		   const struct line_context *context, struct strbuf *record);
void shapes_free(struct shapes *shapes);
