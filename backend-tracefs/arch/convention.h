/* convention.h - the registers in which a processor's programs pass integers and pointers. */
#pragma once

#include "backend-tracefs/arch/instruction_set.h"

enum {
	MOST_ARGUMENT_REGISTERS = 8
};

struct convention {
	const struct instruction_set *code;
	/* Those that can hold an argument, in order: DWARF's number, and a uprobe's name. */
	struct {
		uint8_t number;
		const char *name;
	} registers[MOST_ARGUMENT_REGISTERS];
	unsigned integer_count; /* of those, that the ABI uses */
	unsigned float_count;	/* arguments that go in other registers; 0 if that is not sure */
	const char *results[2];
	const char *program_counter;
};

const struct convention *convention_of(const struct instruction_set *code);
/* The place in `registers` of one with DWARF's number, or -1. */
int convention_find(const struct convention *convention, uint64_t number);
