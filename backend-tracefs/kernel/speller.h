/*
 * speller.h - turns a fetch into the text that one kernel accepts.
 *
 * This is the only code that knows the syntax of fetch arguments, and nothing reads its text back.
 */
#pragma once

#include "backend-tracefs/fetch/fetch.h"
#include "backend-tracefs/kernel/site.h"

enum {
	LONGEST_FETCH = 63 /* the kernel's limit on an expression with its type */
};

/* A step that fails sets this, unless an earlier one has; and gives a harmless result. */
struct speller {
	struct system *system;
	struct arena *arena; /* for the results */
	struct site site;
	const char *obstacle;
};

/*
 * The same fetch with this kernel's offsets and argument positions in place of members and
 * parameters, and with its type on the outermost step.
 */
const struct fetch *speller_resolve(struct speller *speller, const struct fetch *fetch);
/* For a resolved fetch: "+8($arg1):u32". */
const char *speller_spell(struct speller *speller, const struct fetch *fetch);
/* "u32", "x64[8]" or "string", as a fetch or a synthetic event has it. */
void spell_type(struct strbuf *out, fetch_type type);
