/* truncate.h - trunc(). Rows that print as one are ranked, and kept or removed, as one. */
#pragma once

#include "dcore/aggregate/aggregate.h"

/* Keeps the `count` rows with the largest values, or the smallest if it is negative. */
void aggregate_truncate(struct aggregate *aggregate, struct host *host, int64_t count);
/* The same among the rows that share each value of the first key. */
void aggregate_truncate_each(struct aggregate *aggregate, struct host *host, int64_t count);
