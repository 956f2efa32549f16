/*
 * condition.h - tests that an event filter can make, with D's meaning.
 *
 * A filter compares a whole field with a constant, by the field's own sign, and silently cuts a
 * constant that does not fit: on an s8, `error == 300` would match 44. These functions build the
 * test that is true just when D's is, for any cast of the field. That one becomes "never".
 */
#pragma once

#include "histtrigger/translate/operand.h"

enum condition_kind {
	CONDITION_FALSE,
	CONDITION_TRUE,
	CONDITION_TEST,
	CONDITION_AND,
	CONDITION_OR
};

/* Constants are folded, so one is never part of another. Only tests are negated. */
struct condition {
	enum condition_kind kind;
	const struct input *input;
	const char *test; /* what follows the field's name: "==5" */
	bool is_negated;
	const struct condition *left, *right;
};

const struct condition *condition_constant(bool truth);
const struct condition *condition_and(struct arena *arena, const struct condition *left,
				      const struct condition *right);
const struct condition *condition_or(struct arena *arena, const struct condition *left,
				     const struct condition *right);
const struct condition *condition_not(struct arena *arena, const struct condition *condition);
const struct condition *condition_text_matches(struct arena *arena, const struct input *input,
					       const char *glob);

/* These three return NULL where no filter can make the test. */
const struct condition *condition_between(struct arena *arena, const struct operand *operand,
					  int64_t low, int64_t high);
const struct condition *condition_any_bit(struct arena *arena, const struct operand *operand,
					  uint64_t mask);
const struct condition *condition_text_is(struct arena *arena, const struct input *input,
					  const char *text);

bool conditions_are_same(const struct condition *a, const struct condition *b);
input_set condition_inputs(const struct condition *condition);
/* What the condition implies, using only the tests that `keeps` accepts. */
const struct condition *condition_weaken(struct arena *arena, const struct condition *condition,
					 bool (*keeps)(const struct condition *test));
/* Whether the test comes through the definition of an eprobe unchanged. */
bool test_suits_eprobe(const struct condition *test);
/* The same, and a filter at the site itself can make it. */
bool test_is_known_at_site(const struct condition *test);

typedef void input_namer(struct strbuf *out, const struct input *input);
/* What a filter on the site's own record calls the input. */
void name_at_site(struct strbuf *out, const struct input *input);
/* Appends a filter that may be joined to others with &&. */
void condition_spell(struct strbuf *out, const struct condition *condition, input_namer *name);
