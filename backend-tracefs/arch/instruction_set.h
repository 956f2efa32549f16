/* instruction_set.h - the code of programs on one processor: instructions, calls and frames. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backend-tracefs/fetch/fetch.h"

enum {
	LONGEST_INSTRUCTION = 15,
	CALL_ARGUMENTS = 10,
	MOST_REGISTERS = 33
};

/* Where control goes from an instruction. */
enum flow {
	FLOW_ON,
	FLOW_CALL, /* to `target` and back */
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
	FLOW_JUMP,	  /* to `target` */
	FLOW_BRANCH,	  /* the same, if `condition` holds of `tested` */
	FLOW_REGISTER,	  /* to the address in `tested` */
	FLOW_POINTER,	  /* to an address in memory */
	FLOW_TABLE,	  /* to one of a table of them */
	FLOW_FIXED_TABLE, /* the same, and the table is at `target` */
};

struct instruction {
	unsigned length;
	bool can_probe;	       /* the kernel takes a uprobe here, and the program survives it */
	bool is_conditional;   /* a probe there fires only if its condition holds */
	bool only_sets_vector; /* it is known to change nothing that a probe can read */
	/* If it only copies from a vector register: the general register that it changes. */
	const struct fetch *only_sets;
	enum flow flow;
	bool is_switch; /* a jump to a sum, which compilers use only within a function */
	uint64_t target;
	uint64_t slot; /* the address of the pointer that it jumps or calls through, or 0 */
	const struct fetch *tested; /* a register */
	uint32_t condition;
	uint64_t reference; /* an address that it works out, or 0 */
	uint64_t literal;   /* that of a constant which it loads from among the code, or 0 */
	unsigned literal_size;
	unsigned
		popped; /* bytes that a return takes off the stack, if the link register is spent */
};

/* A pass through code, in order. All but the first three members start as zero. */
struct code_cursor {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	uint64_t pages[32]; /* by register: the first half of an address */
	uint64_t stub_slot; /* that a stub of the PLT has loaded, until its jump */
	bool follows_sum;
	bool is_in_exclusive; /* between a load and a store that no exception may part */
};

struct instruction_set {
	const char *title;
	unsigned word_size;
	const struct instruction_set *compat; /* of the 32-bit programs that run too, or NULL */
	bool probes_compat;		      /* uprobes work in those */
	bool has_thumb; /* a second encoding, marked by an odd address, that takes no uprobe */
	bool hides_local_arguments; /* compilers pass those of a static function as they like */
	uint32_t ifunc_relocation, plt_relocation, got_relocation;

	/* Leaves the cursor's place alone. Returns false for bytes that are no instruction. */
	bool (*decode)(struct code_cursor *cursor, struct instruction *instruction);
	bool (*is_taken)(uint32_t condition, uint64_t tested);
	uint32_t breakpoint;
	unsigned breakpoint_size;
	/* If a breakpoint leaves the program counter past it: the counter's place in struct user.
	 */
	unsigned passed_pc_offset;
	bool lacks_single_step;

	/* Fetches, at a function's entry and at its return. */
	const struct fetch *arguments[CALL_ARGUMENTS];
	const struct fetch *result;
	const struct fetch *link; /* the return address, while the stack is as the call left it */
	const struct fetch *used_link; /* the same, just after the return */

	/* The registers that perf must sample, and DWARF's number for each in turn. */
	uint64_t sampled_registers;
	const uint8_t *register_numbers;
	unsigned register_count;
	uint8_t frame_pointer, stack_pointer, program_counter;
	uint8_t return_address; /* the program counter, unless there is a link register */
	int8_t frame_record;	/* where the caller's frame pointer is, from the frame pointer */
	uint8_t call_size;	/* what a call puts on the stack */
	uint64_t address_mask;	/* leaves out a return address's signature */
	/* If a signal's frame has no rules: the code that ends it, and its registers' offset. */
	const char *signal_return;
	unsigned signal_registers;
};

extern const struct instruction_set x86_64_instructions, i386_instructions, arm64_instructions,
	arm_instructions, riscv64_instructions;

/* NULL for an ELF machine that is not known. */
const struct instruction_set *instruction_set_find(unsigned elf_machine, unsigned word_size);
/* That of the programs which this one can trace, or NULL. */
const struct instruction_set *instruction_set_native(void);
/* For both of Arm's. `state` is the status register. */
bool arm_condition_holds(uint32_t condition, uint64_t state);
