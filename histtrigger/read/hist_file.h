/*
 * hist_file.h - parses an event's hist file.
 *
 * Text keys are printed raw, so a row can look like anything. The parser therefore never searches
 * through rows that have text: it takes them one by one, knowing their columns.
 */
#pragma once

#include "histtrigger/lower/counter.h"

struct hist_cell {
	uint64_t number;  /* a bucket's start, or a power's exponent */
	const char *text; /* in the file, without its padding; NULL for a number */
	size_t length;
};

struct hist_row {
	struct hist_cell cells[MOST_COLUMNS];
	uint64_t count;
	uint64_t value; /* the sum or the maximum */
};

struct hist_visitor {
	void (*row)(void *context, const struct hist_counter *counter, const struct hist_row *row);
	void (*dropped)(void *context, const struct hist_counter *counter, uint64_t count,
			bool is_full);
	void *context;
};

/* Returns false unless each of the counters was found whole. Other tables are skipped. */
bool hist_file_parse(const char *text, struct hist_counter *const *counters, size_t count,
		     const struct hist_visitor *visitor);
