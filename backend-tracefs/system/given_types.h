/* given_types.h - -x types=FILE: takes a kernel's types from a file, if they are that kernel's. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/types/types_file.h"

/* What a running kernel says of itself. Each text is empty if it does not. */
struct kernel_identity {
	const char *build_id, *banner;
	struct kernel_symbols *symbols;
};

int given_types_check(const struct types_file *file, const char *path,
		      const struct kernel_identity *kernel, struct diag *diag);
/* For the live system, before anything has asked for its types. */
int given_types_load(struct system *system, const char *path, struct diag *diag);
