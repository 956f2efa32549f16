/* protobuf.h - steps through the fields of a protocol buffer. Nothing is copied. */
#pragma once

#include "backend-tracefs/offline/input/wire.h"

struct proto_field {
	uint32_t id;
	bool has_bytes; /* it is a string, a message or a packed list, and not a number */
	uint64_t number;
	struct span bytes;
};

static inline struct cursor proto_open(struct span message)
{
	return (struct cursor){ .rest = message };
}

/* False at the end, and at damage, which leaves the cursor failed. */
bool proto_next(struct cursor *message, struct proto_field *field);
/* The next field of this id that has bytes. */
bool proto_next_bytes(struct cursor *message, uint32_t id, struct span *bytes);
/* These two give zero or nothing for a field that is absent. */
uint64_t proto_number(struct span message, uint32_t id);
struct span proto_bytes(struct span message, uint32_t id);

/* `name` is a struct span that this declares. */
#define proto_each(name, message, id)                                                      \
	for (struct cursor name##_cursor = proto_open(message); !name##_cursor.has_failed; \
	     name##_cursor.has_failed = true)                                              \
		for (struct span(name); proto_next_bytes(&name##_cursor, id, &(name));)
