/*
 * abi.h - where the ABI puts a function's arguments and its result.
 *
 * On x86 it knows structs and floats. Elsewhere it knows integers and pointers. From the first type
 * that it is not sure of, no place is known.
 */
#pragma once

#include "backend-tracefs/debuginfo/debug_info.h"
#include "backend-tracefs/debuginfo/location.h"

struct abi_call {
	struct debug_info *info;
	const struct convention *convention;
	struct value_location result;
	unsigned integers, floats; /* registers taken */
	int64_t stack;		   /* bytes taken */
	bool is_lost;
};

struct abi_call abi_begin(struct debug_info *info, Dwarf_Die *function);
/* For each parameter in turn. One that is in other than general registers has no known place. */
struct value_location abi_next(struct abi_call *call, Dwarf_Die *parameter);
