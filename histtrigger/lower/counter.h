/*
 * counter.h - one hist table, and what its rows mean to an aggregation.
 *
 * A table is keyed on raw values. Casts, arithmetic and names are applied when it is read, so
 * `@[arg0 * 2] = count()` is keyed on arg0. Where the kernel's own function is exact for only some
 * values, filters share the events out among several tables. For example `.log2` rounds up and has
 * no sign, so quantize() counts exact powers of two in a second table, and negative values in a
 * third.
 */
#pragma once

#include "histtrigger/translate/translate.h"

enum {
	MOST_COLUMNS = 3,
	PADDED_WIDTH = 50, /* of text in a row */
	CONTEXTS = 64	   /* combinations of common_flags that occur */
};

#define HIGH_HALF (UINT64_C(1) << 32)
#define ROW_END " } hitcount:"

enum column_style {
	COLUMN_PLAIN,
	COLUMN_LOG2,
	COLUMN_BUCKETS,
	COLUMN_CONTEXT /* has no input: tells an interrupt from what it interrupts */
};

/* One key of the table. */
struct column {
	const struct input *input;
	enum column_style style;
	uint64_t width;	      /* of a bucket */
	uint64_t most_values; /* 0 if nothing bounds them */
};

/* One key of the aggregation. */
struct key_rule {
	struct operand operand;
	unsigned column;
	unsigned words;	    /* columns that hold its text as integers; 0 if one holds it as text */
	bool ends_in_space; /* which the table's padding hides */
};

enum reading {
	READ_CONSTANT, /* `value` */
	READ_COLUMN,   /* `value` of the value column */
	READ_LOG2,     /* `value` of half the power of two in that column */
	READ_SUM,
	READ_WIDE_SUM, /* of values whose high half is in that column */
	READ_MAX,
	READ_MIN,
	READ_LOST, /* events whose key could not be read back; they are drops */
};

struct hist_counter {
	const struct aggregation *aggregation;
	const struct variant *variant;
	const struct condition *when;
	struct column columns[MOST_COLUMNS];
	unsigned column_count;
	struct key_rule *keys;
	enum reading reading;
	struct operand value;
	unsigned value_column;
	/* If set, the value column holds this and then its input, as in "1-": one event later. */
	const char *arithmetic;
	/* The counter whose rows this one's are taken from, or NULL. */
	struct hist_counter *corrects;
	/* A table whose every hit should reach this one too, or NULL. */
	const struct hist_counter *departures;

	/* Set once it is in the plan. */
	const char *tag;  /* a name that only its trigger has */
	const char *path; /* of the hist file */
	size_t index;
};

typedef VEC(struct hist_counter *) counter_list;

/* Appends the counters for an IR_AGGREGATE that runs when `when` holds. */
bool counters_make(struct translator *translator, const struct ir *statement,
		   const struct condition *when, counter_list *counters);
/* What its keys and its value are made from; without what its filter tests. */
input_set counter_inputs(const struct hist_counter *counter);
bool counter_is_keyed_on_cpu(const struct hist_counter *counter);
unsigned counter_text_columns(const struct hist_counter *counter);
/* How many rows it can come to have; infinite if nothing bounds them. */
double counter_most_rows(const struct hist_counter *counter, int cpu_count);

/* Text that never overflows its padding. */
static inline bool is_short_text(const struct input *input)
{
	return input->size && input->size < PADDED_WIDTH;
}

static inline bool counter_has_sum(const struct hist_counter *counter)
{
	return counter->reading == READ_SUM || counter->reading == READ_WIDE_SUM;
}

static inline bool counter_has_extreme(const struct hist_counter *counter)
{
	return counter->reading == READ_MAX || counter->reading == READ_MIN;
}
