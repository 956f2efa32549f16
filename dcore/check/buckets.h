/* buckets.h - the constants that shape lquantize() and llquantize(). */
#pragma once

#include "dcore/check/call.h"

/* Fills in the aggregation's low, high, step and factor, if its function has them. */
bool read_buckets(struct checker *checker, const struct call *call,
		  struct aggregation *aggregation);
/* That a later assignment gives the same ones. */
bool match_buckets(struct checker *checker, const struct call *call,
		   const struct aggregation *aggregation);
