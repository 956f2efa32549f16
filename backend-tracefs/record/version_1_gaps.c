#include "backend-tracefs/record/version_1_gaps.h"

#include "backend-tracefs/record/entry.h"
#include "backend-tracefs/record/entry_reader.h"

void version_1_gaps_find(struct version_1_gaps *gaps, const struct additions *additions)
{
	struct entry_reader reader = { .additions = additions };

	vec_push(&gaps->has_drops, false);
	for (const struct record *entry; (entry = entry_reader_peek(&reader)); reader.position++) {
		struct cursor cursor = wire_cursor(entry->data, entry->size);
		uint64_t kind = wire_take(&cursor);

		/* Drops that are no one CPU's were not lost from a buffer. */
		if (kind == ENTRY_DROPS && wire_take_signed(&cursor) >= 0)
			*vec_last(&gaps->has_drops) = true;
		if (kind == ENTRY_REPORT)
			vec_push(&gaps->has_drops, false);
	}
	entry_reader_free(&reader);
}

bool version_1_gaps_is_open(const struct version_1_gaps *gaps)
{
	const bool *has_drops = gaps->has_drops.items;

	return gaps->reports < gaps->has_drops.count &&
	       (has_drops[gaps->reports] || (gaps->reports && has_drops[gaps->reports - 1]));
}
