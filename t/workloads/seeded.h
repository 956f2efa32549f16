/* seeded.h - the random choices that the pushdown generator and its workload share. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "dcore/base/alloc.h"

#define PICK(state, array) ((array)[pick(state, COUNT_OF(array))])

enum {
	FIRST_WORKER_ID = 20000 /* no other thread's id is above it */
};

static const char *const thread_names[] = {
	"plain",	"a",	      "a ",   "a  ", " a b",
	"{ x: 1 } hit", "two\nlines", "q\"q", "",    "fifteen_letters",
};

static inline unsigned pick(unsigned short state[3], size_t count)
{
	return nrand48(state) % count;
}

/* A number at or next to the edge of a type, a bucket, or the range of errors. */
static inline int64_t edge_value(unsigned short state[3])
{
	static const int shifts[] = { 0, 1, 2, 3, 7, 8, 12, 16, 31, 32, 40, 62, 63 };
	uint64_t value = (UINT64_C(1) << PICK(state, shifts)) + pick(state, 3) - 1;

	if (!pick(state, 4))
		value = pick(state, 12) * 25;
	return (int64_t)(pick(state, 3) ? value : -value);
}
