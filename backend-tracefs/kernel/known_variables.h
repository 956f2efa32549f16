/* known_variables.h - types for the kernel's best-known variables, which BTF does not describe. */
#pragma once

#include "backend-tracefs/kernel/kernel_types.h"

/* NULL if it is not one of them. */
const struct type *known_variable_type(struct kernel_types *types, struct arena *arena,
				       const char *name, unsigned word_size);
