/* listing.h - one aggregation at one frame, as a sorted table of text. */
#pragma once

#include "viz/history/bands.h"
#include "viz/top/glyphs.h"

/* In a graph over time, a column that is only part of a long interval. */
#define BLURRED "?"

/* A listing's columns are its keys, and then as many of these as its function has. */
enum figure {
	FIGURE_RATE,  /* a second; of min(), max(), avg() and stddev(), the frame's own value */
	FIGURE_TOTAL, /* from BEGIN to the frame's end */
	FIGURE_P50,
	FIGURE_P99,
	FIGURES
};

struct query {
	const struct history *history;
	const struct series *series;
	uint64_t frame;	    /* the last of an interval */
	bool is_cumulative; /* rates and percentiles are since BEGIN, and not the frame's */
	size_t sort_column;
	bool is_inverted;   /* figures otherwise fall, and keys rise */
	const char *filter; /* text that one of a row's keys must hold, in any case */
};

struct entry {
	struct row *row;
	double order; /* its figure in the sort column */
	int64_t total;
};

struct listing {
	struct query query;
	const struct glyphs *glyphs;
	VEC(struct entry) entries;
	VEC(int) key_widths;
	int spark_width;
};

size_t series_column_count(const struct series *series);
/* What the query's rates and percentiles cover. */
struct frames query_frames(const struct query *query);
/* In `most` columns: the latest frames, or if the query is cumulative, all that are kept. */
struct columns query_history(const struct query *query, uint64_t most);

/* Replaces what the listing holds, laid out for `width` cells. */
void listing_build(struct listing *listing, const struct query *query, int width);
void listing_free(struct listing *listing);
void listing_add_heading(struct strbuf *out, const struct listing *listing);
/* Without its sparkline. A stack shows its innermost frame, after `fold_mark`. */
void listing_add_row(struct strbuf *out, const struct listing *listing, const struct row *row,
		     const char *fold_mark);
void listing_add_sparkline(struct strbuf *out, const struct listing *listing,
			   const struct row *row);
/* Events a second, who counts them, drops and errors. */
void query_add_activity(struct strbuf *out, const struct query *query,
			const struct program *program);
/* The callers in a row's stacks, innermost first, each a line. */
void row_add_callers(struct strbuf *out, const struct series *series, const struct row *row);
