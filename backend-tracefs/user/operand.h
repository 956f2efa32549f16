/* operand.h - reads the assembler operands that say where a static probe's arguments are. */
#pragma once

#include "backend-tracefs/user/object.h"

/* `base` itself, or the memory at base + index * scale + offset.  */
struct operand {
	struct fetch base; /* a register or a constant */
	struct fetch index;
	unsigned scale; /* 0 if there is no index */
	int64_t offset;
	bool is_in_memory;
	bool is_surely_readable; /* it is on the stack or in the file's own data */
	unsigned low_bit;	 /* of the value, in a register */
};

/*
 * `text` is an operand of the instruction at `address`, such as x86's "%eax", "$5", "total(%rip)"
 * and "8(%rax,%rdx,4)" or arm64's "x0", "5" and "[sp, 16]". Returns why the kernel cannot get at
 * it, or NULL.
 */
const char *operand_parse(struct operand *operand, const char *text, struct object *object,
			  uint64_t address);
