/* catalog.h - the events that a kernel offers, or that a recording describes. */
#pragma once

#include "backend-tracefs/events/event_format.h"
#include "dcore/base/vec.h"

struct event_name {
	const char *system, *name;
};

typedef VEC(struct event_name) event_name_list;

/* Names and formats last as long as the catalog, and are loaded only when asked for. */
struct catalog {
	/* Appends the events of the systems that match a glob. */
	int (*list)(struct catalog *catalog, const char *system_pattern, event_name_list *events,
		    struct diag *diag);
	/* The same object each time. NULL with no error if there is no such event. */
	const struct event_format *(*find)(struct catalog *catalog, const char *system,
					   const char *name, struct diag *diag);
	const char *machine; /* as uname -m, or NULL if it is not known */
	unsigned long_size;
	bool is_swapped;
};
