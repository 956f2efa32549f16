/*
 * levels.h - a row's keys as the levels of a flame graph, from the root: plain keys, user stack
 * frames, then kernel ones.
 */
#pragma once

#include "viz/history/history.h"

enum level_kind {
	LEVEL_KEY,
	LEVEL_USER,
	LEVEL_KERNEL,
	LEVEL_KINDS
};

struct level {
	const char *text; /* not NUL-terminated */
	size_t length;
	enum level_kind kind;
};

typedef VEC(struct level) level_list;

/* Replaces what the list holds. */
void row_levels(const struct series *series, const struct row *row, level_list *levels);
