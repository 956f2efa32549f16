/* location.h - where a value is at a function's entry or at its return. */
#pragma once

#include "backend-tracefs/arch/convention.h"
#include "backend-tracefs/types/dwarf_entry.h"

enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_REGISTERS,
	LOCATION_STACK,	 /* `number` bytes above the stack pointer from before the call */
	LOCATION_BEHIND, /* in memory, at the address in the first register */
	LOCATION_CONSTANT,
	LOCATION_ADDRESS, /* it is the address that the file calls `number` */
	/* Only DWARF says these. */
	LOCATION_FRAME,	   /* in the function's own frame, which is not built yet */
	LOCATION_COMPUTED, /* anything else */
};

struct value_location {
	enum location_kind kind;
	unsigned count;	      /* of registers, each with a word of the value */
	uint8_t registers[2]; /* places in the convention's `registers`, or in its `results` */
	int64_t number;
};

/* What DWARF says of a parameter. */
struct stated_location {
	struct value_location at;
	bool is_listed;	    /* for the entry itself, rather than for the whole function */
	uint32_t mentioned; /* a bit for each of the convention's registers */
};

struct stated_location location_at_entry(const struct convention *convention, Dwarf_Die *function,
					 Dwarf_Die *parameter, uint64_t entry);
bool location_equal(const struct value_location *a, const struct value_location *b);
