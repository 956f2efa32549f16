/* radix_sort.h - sorts by 64-bit numbers in linear time, in place. Ties are left in no order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_item {
	uint64_t rank;
	const void *subject;
};

void radix_sort(struct sort_item *items, size_t count);
