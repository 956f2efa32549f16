#include "dcore/base/radix_sort.h"

#include <sys/param.h>

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
	FEW_ITEMS = 32
};

static void insertion_sort(struct sort_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_item item = items[i];
		size_t at = i;

		for (; at && items[at - 1].rank > item.rank; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static size_t digit_of(const struct sort_item *item, int shift)
{
	return item->rank >> shift & (DIGITS - 1);
}

/* Sorts by one digit, and says where the items with each end. */
static void partition(struct sort_item *items, size_t count, int shift, size_t ends[DIGITS])
{
	size_t next[DIGITS] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[digit_of(&items[i], shift)]++;
	for (size_t digit = 0, end = 0; digit < DIGITS; digit++) {
		ends[digit] = end + next[digit];
		next[digit] = end;
		end = ends[digit];
	}
	/*
	 * Each swap sends one item home. What comes back waits for the next sweep, so that no swap
	 * waits for the one before.
	 */
	for (size_t left = count; left;) {
		for (size_t digit = 0; digit < DIGITS; digit++) {
			for (size_t i = next[digit]; i < ends[digit]; i++, left--) {
				struct sort_item item = items[i];
				struct sort_item *home = &items[next[digit_of(&item, shift)]++];

				items[i] = *home;
				*home = item;
			}
		}
	}
}

void radix_sort(struct sort_item *items, size_t count)
{
	uint64_t differing = 0;
	size_t ends[DIGITS];

	if (count <= FEW_ITEMS) {
		insertion_sort(items, count);
		return;
	}
	for (size_t i = 1; i < count; i++)
		differing |= items[i].rank ^ items->rank;
	if (!differing)
		return;

	int shift = MAX(64 - __builtin_clzll(differing) - DIGIT_BITS, 0);

	partition(items, count, shift, ends);
	for (size_t digit = 0, start = 0; shift && digit < DIGITS; start = ends[digit++])
		radix_sort(items + start, ends[digit] - start);
}
