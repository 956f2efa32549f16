/*
 * vocabulary.h - every name of the kernel's that some scripts could ask for.
 *
 * A script cannot be compiled without its kernel, so this goes by its words alone, and by those of
 * the D library and of the providers. That is more than it needs, and never less.
 */
#pragma once

#include <stdbool.h>

#include "dcore/base/table.h"
#include "dcore/base/vec.h"

/* What a word may name, as bits. */
enum word_use {
	USED_AS_TYPE = 1, /* or as an enumerator */
	USED_AS_MEMBER = 2,
	USED_AS_SYMBOL = 4,
	USED_BY_PROVIDER = 8, /* a function, which is told by its parameters */
};

struct vocabulary {
	struct table words;   /* of their uses */
	VEC(char *) patterns; /* of functions, from probe descriptions */
};

/* It begins with what any script may need. */
void vocabulary_init(struct vocabulary *vocabulary);
void vocabulary_add_script(struct vocabulary *vocabulary, const char *text);
bool vocabulary_has(const struct vocabulary *vocabulary, const char *name, enum word_use use);
/* Whether a probe description has a pattern that matches the function. */
bool vocabulary_matches(const struct vocabulary *vocabulary, const char *function);
void vocabulary_free(struct vocabulary *vocabulary);
