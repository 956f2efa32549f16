/* format.h - the format strings of printf(), printa(), system() and freopen(). */
#pragma once

#include "dcore/ir/ir.h"

/*
 * Each parses `text` and checks it against the arguments, with DTrace's D_PRINTF_* and
 * D_PRINTA_* errors. `function` is the caller's D name. For %s, an argument may be a string, a
 * char array or a char pointer; the VM reads the text.
 */
const struct format *format_for_values(struct arena *arena, const char *function, const char *text,
				       struct loc loc, struct ir *const *values, size_t count,
				       struct diag *diag);
const struct format *format_for_aggregations(struct arena *arena, const char *text, struct loc loc,
					     struct ir *const *aggregations, size_t count,
					     struct diag *diag);
/* That their keys line up. format_for_aggregations() checks this too. */
int format_check_aggregations(struct ir *const *aggregations, size_t count, struct diag *diag);

enum format_use {
	FORMAT_USES_VALUE,
	FORMAT_USES_TEXT,	  /* %s and %S, which read through a pointer */
	FORMAT_USES_USER_ADDRESS, /* %A, which needs FACT_ADDRESS_SPACE */
};

/* What a format does with its argument or key number `index`, from 0. */
enum format_use format_use_of(const struct format *format, size_t index);
