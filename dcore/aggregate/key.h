/*
 * key.h - packs a tuple such as [execname, pid] into the bytes of a hash table's key. A string
 * takes only its own length, not strsize.
 */
#pragma once

#include <string.h>

#include "dcore/format/datum.h"

/* The bytes that a value other than a scalar takes up, given where it starts. */
static inline size_t value_size_at(const struct type *type, const char *bytes)
{
	uint64_t depth;

	if (type->kind == TYPE_STRING)
		return strlen(bytes) + 1;
	if (!type_has_frames(type))
		return type->size;
	memcpy(&depth, bytes + offsetof(struct call_stack, depth), sizeof(depth));
	return call_stack_size(depth);
}

static inline size_t key_part_size(const struct type *type, const char *part)
{
	return type_is_scalar(type) ? sizeof(int64_t) : value_size_at(type, part);
}

/* Where a part starts in a key, or with the count of parts where the key ends. */
static inline const char *key_part(const struct aggregation *aggregation, const char *key,
				   size_t index)
{
	for (size_t i = 0; i < index; i++)
		key += key_part_size(aggregation->key_types[i], key);
	return key;
}

/* Writes one part at `end`, and returns the new end. */
static inline char *key_append(char *end, const struct type *type, union scalar_or_text value)
{
	if (type->kind == TYPE_STRING)
		return stpcpy(end, value.text) + 1;
	if (type_is_scalar(type))
		return mempcpy(end, &value.integer, sizeof(value.integer));
	return mempcpy(end, value.text, value_size_at(type, value.text));
}

/* Fills in a key's parts. A string stays in the key; what must be aligned goes into the arena. */
void key_decode(struct datum *parts, struct arena *arena, const struct aggregation *aggregation,
		const char *key);
bool key_has_frames(const struct aggregation *aggregation);
/* Appends bytes that are equal for two keys just when they print alike: addresses become names. */
void key_identify(struct strbuf *out, struct host *host, const struct aggregation *aggregation,
		  const char *key);
