/* human.h - numbers in a few characters, for people. */
#pragma once

#include "dcore/aggregate/histogram.h"

#define INCOMPLETE "incomplete: firings were lost"

/* Returned by value, so that `human_count(n).text` can be an argument. */
struct phrase {
	char text[64];
};

struct phrase phrase_of(const char *format, ...) PRINTF_LIKE(1, 2);
/* Whole up to 9999, and then to three figures: 12.3k. */
struct phrase human_count(double number);
struct phrase human_duration(double nanoseconds);
/* A value of the aggregation: a duration if its name ends in ns, us or ms as a word. */
struct phrase human_value(const struct aggregation *aggregation, double value);
/* How many decimal places of a second its values count: 9 for ns. 0 if they are not times. */
int aggregation_time_places(const struct aggregation *aggregation);
/* The label that DTrace gives a bucket. */
struct phrase human_bucket(const struct histogram *histogram, size_t bucket);
/* What is known of a percentile that is in this bucket, such as "<2Ki". */
struct phrase human_percentile(const struct histogram *histogram, size_t bucket);
/* Such as "@bytes = sum() by execname, pid". The text is a label. */
char *human_aggregation(const struct aggregation *aggregation);
