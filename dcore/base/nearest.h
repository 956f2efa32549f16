/* nearest.h - finds, among names offered one by one, the one that a misspelt word meant. */
#pragma once

#include <stddef.h>

struct nearest {
	const char *word;
	const char *best; /* NULL while nothing is close enough */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);
