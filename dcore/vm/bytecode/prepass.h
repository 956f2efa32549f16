/* prepass.h - what must be known of the whole program before any clause is translated. */
#pragma once

#include "dcore/ir/program.h"

struct prepass {
	bool *is_traced; /* for each variable: it may hold what the script did not write itself */
	uint64_t deepest_stack;
	size_t longest_probe_part;
};

struct prepass prepass_run(struct arena *arena, const struct program *program);
/* Whether the value is always made of the script's own literals. */
bool prepass_is_script_text(const struct prepass *prepass, const struct ir *node);
/* How many frames an IR_STACK of this type keeps. */
uint64_t stack_frame_limit(const struct type *type, const struct options *options);
