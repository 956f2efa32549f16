/* field_types.h - a tracepoint's fields as a probe's typed arguments. */
#pragma once

#include "backend-tracefs/events/event_format.h"
#include "dcore/probe/provider.h"

struct probe_argument field_argument(struct arena *arena, const struct event_field *field,
				     unsigned slot, unsigned word_size);
/* A system call's event stores every argument as a long. This goes by its declared type. */
struct probe_argument syscall_field_argument(struct arena *arena, const struct event_field *field,
					     unsigned slot, unsigned word_size);
