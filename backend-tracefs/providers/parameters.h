/* parameters.h - which of a kernel function's words of arguments each of its parameters is in. */
#pragma once

#include "backend-tracefs/kernel/system.h"

enum {
	MOST_ARGUMENTS = 16
};

/* Each word in turn, at the function's entry. */
extern const struct fetch *const argument_words[MOST_ARGUMENTS];

/* Fills in at most MOST_ARGUMENTS, whose slots are those words. Returns how many. */
size_t describe_parameters(struct system *system, const struct type *function,
			   struct probe_argument *arguments);
/* On 32-bit Arm: two words, the first of them even. */
bool takes_pair(struct system *system, const struct type *type);
