/*
 * recent_rows.h - a cache that finds a row used lately, without packing and hashing its key.
 *
 * The cache is indexed by the values of the key's parts, which for a string is its address. The
 * same address may hold other text by now, so the entry has the row's own copy to compare with it.
 */
#pragma once

#include <string.h>

#include "dcore/aggregate/tally.h"
#include "dcore/host/host.h"

enum {
	LEAST_RECENT_BITS = 8,
	MOST_RECENT_BITS = 13,
	MOST_RECENT_PARTS = 4
};

struct recent_row {
	struct tally *tally; /* or NULL */
	union scalar_or_text parts[MOST_RECENT_PARTS];
};

/* A key of scalars and strings. */
struct key_parts {
	union scalar_or_text values[MOST_RECENT_PARTS];
	size_t count;
	/* A bit for each string, unless it stays the same, at its address, for the whole run. */
	unsigned passing_texts;
};

static inline size_t recent_row_index(const struct key_parts *key, unsigned bits)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < key->count; i++)
		hash = (hash ^ key->values[i].integer) * UINT64_C(0x9e3779b97f4a7c15);
	return hash >> (64 - bits);
}

static inline bool recent_row_has_key(const struct recent_row *row, const struct key_parts *key)
{
	for (size_t i = 0; row->tally && i < key->count; i++)
		if (row->parts[i].integer != key->values[i].integer &&
		    !(key->passing_texts >> i & 1 &&
		      !strcmp(row->parts[i].text, key->values[i].text)))
			return false;
	return row->tally;
}
