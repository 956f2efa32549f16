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
