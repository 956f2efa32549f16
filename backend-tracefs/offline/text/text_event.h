/* text_event.h - one event as a line of text gives it: a name, and values with names. */
#pragma once

#include "backend-tracefs/offline/input/span.h"

enum value_type {
	VALUE_BOOL,
	VALUE_SHORT,
	VALUE_UNSIGNED_SHORT,
	VALUE_INT,
	VALUE_UNSIGNED,
	VALUE_PID,
	VALUE_DEVICE,
	VALUE_LONG,
	VALUE_UNSIGNED_LONG,
	VALUE_U64,
	VALUE_SECTOR,
	VALUE_RETURN,	  /* a long that was printed without its sign */
	VALUE_TASK_STATE, /* a set of letters; see task_state.h */
	VALUE_OPEN_FLAGS, /* the text begins with names such as O_RDWR|O_CREAT */
	VALUE_SYMBOL,	  /* an address, of which there is only the text */
	VALUE_STRING,	  /* the text */
	VALUE_MESSAGE,	  /* the text and a newline, to the record's end */
	VALUE_ARGUMENTS,  /* the text is six hexadecimal numbers */
	VALUE_FRAMES,	  /* the text is "=> function" lines */
	VALUE_IPV4,	  /* the text is an address */
	VALUE_IPV6,
	/* Guessed from how a value looks. Each has its text too. */
	VALUE_DECIMAL,
	VALUE_HEXADECIMAL,
};

struct text_value {
	struct span name;
	enum value_type type;
	uint64_t number;
	struct span text;
};

enum {
	MAX_VALUES = 64,
	SYSCALL_ARGUMENTS = 6
};

#define UNKNOWN_SYSTEM "unknown"

/* Stacks that go in the event's own record. See events/samples.h. */
struct text_callchain {
	bool is_present;
	const uint64_t *frames;
	size_t depth, kernel_depth;
};

struct text_event {
	const char *system;
	const char *name_prefix;
	struct span name;
	bool is_inferred; /* its fields are guessed from the line, not known from the kernel */
	bool lacks_unused_argument; /* a system call's, for which it has 0 */
	bool is_system_given;	    /* so the same name in another system is another event */
	bool is_unlisted;
	struct text_callchain callchain;
	size_t count;
	struct text_value values[MAX_VALUES];
};

static inline void event_begin(struct text_event *event, const char *system, struct span name)
{
	event->system = system;
	event->name_prefix = "";
	event->name = name;
	event->is_inferred = false;
	event->lacks_unused_argument = false;
	event->is_system_given = false;
	event->is_unlisted = false;
	event->callchain = (struct text_callchain){ 0 };
	event->count = 0;
}

static inline void event_add(struct text_event *event, struct text_value value)
{
	if (event->count < MAX_VALUES)
		event->values[event->count++] = value;
}

static inline void event_add_number(struct text_event *event, const char *name,
				    enum value_type type, uint64_t number)
{
	event_add(event, (struct text_value){ span_of(name), type, .number = number });
}

static inline void event_add_text(struct text_event *event, const char *name, enum value_type type,
				  struct span text)
{
	event_add(event, (struct text_value){ span_of(name), type, .text = text });
}
