/*
 * event_kinds.h - turns the body of Perfetto's FtraceEvent back into the kernel's event.
 *
 * A kind comes from events.def or from a descriptor in the trace. The older generic events name
 * their own fields.
 */
#pragma once

#include "backend-tracefs/offline/perfetto/protobuf.h"
#include "backend-tracefs/offline/perfetto/replaced.h"
#include "backend-tracefs/offline/text/text_event.h"
#include "dcore/base/arena.h"
#include "dcore/base/table.h"
#include "dcore/base/vec.h"

enum {
	KIND_TASK_RENAME = 236,
};

struct event_kind {
	const char *system, *name;
	VEC(struct kind_field) fields;
	bool is_undecoded; /* its records have no fields */
	bool is_generic;
	uint64_t count; /* for the caller */
};

struct event_kinds {
	struct arena arena;
	struct table by_number, by_name; /* the second has the generic ones */
	struct table words;		 /* names that must outlast their packet */
	struct strbuf arguments;
	struct replaced_fields replaced;
};

void event_kinds_init(struct event_kinds *kinds);
void event_kinds_free(struct event_kinds *kinds);
/* Takes in a bundle's GenericEventDescriptor. */
void event_kinds_describe(struct event_kinds *kinds, struct span descriptor);
/*
 * The event lasts until the next call. `symbols` has a name, as a const char *, for each interned
 * id. NULL if the body is damaged.
 */
struct event_kind *event_kinds_decode(struct event_kinds *kinds, const struct proto_field *body,
				      const struct table *symbols, struct text_event *event);
/* A copy that lasts as long as `kinds`. */
const char *event_kinds_keep(struct event_kinds *kinds, struct span word);
/* Appends "NAME COUNT, ..." for the undecoded kinds, the most frequent first. */
void event_kinds_list_undecoded(const struct event_kinds *kinds, struct strbuf *out);
