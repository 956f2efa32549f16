/*
 * prototype.h - a function's parameters and result: their types, and where a probe finds them.
 *
 * DWARF places a parameter at the function's first instruction only in optimized code. The ABI
 * holds only where the compiler was not free to leave it. A value that neither settles is refused.
 */
#pragma once

#include "backend-tracefs/debuginfo/debug_info.h"
#include "backend-tracefs/debuginfo/location.h"
#include "dcore/types/type.h"

enum {
	MOST_TYPED_PARAMETERS = 24
};

struct passed_value {
	const char *name; /* or NULL */
	const struct type *type;
	struct value_location at;
	const char *refusal; /* or NULL, and it is there */
};

struct prototype {
	struct passed_value parameters[MOST_TYPED_PARAMETERS];
	size_t count;
	struct passed_value result;
};

/* Of the function at an address; for `is_copy`, see copies.h. Returns why it has none, or NULL. */
const char *prototype_find(struct debug_info *info, uint64_t address, bool is_copy,
			   struct prototype *prototype);
