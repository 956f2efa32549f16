/* fault.h - why a clause ended early. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The values are DTrace's DTRACEFLT_* constants, which the ERROR probe gives as arg4. */
enum fault_kind {
	FAULT_NONE = -1, /* the clause has nothing more to do, and nothing went wrong */
	FAULT_UNKNOWN = 0,
	FAULT_BAD_ADDRESS = 1,
	FAULT_ILLEGAL_OPERATION = 3,
	FAULT_DIVISION_BY_ZERO = 4,
	FAULT_NO_SCRATCH = 5,
	FAULT_BAD_SIZE = 10,
	FAULT_BAD_INDEX = 11,
};

struct fault {
	enum fault_kind kind;
	uint64_t value;
	const char *reason; /* the whole message of FAULT_UNKNOWN; otherwise more detail, or NULL */
};

/* Returns false, for the caller to pass on. */
static inline bool fault_raise(struct fault *fault, enum fault_kind kind, uint64_t value,
			       const char *reason)
{
	*fault = (struct fault){ kind, value, reason };
	return false;
}
