/*
 * instructions.h - where in a function a uprobe can go, and where the function is left.
 *
 * A probe in the middle of an instruction would damage the process, so a function whose bytes
 * do not all decode, with every branch landing on an instruction, is not trusted.
 */
#pragma once

#include "backend-tracefs/user/object.h"

struct code_range {
	uint64_t start, size;
};

enum exit_kind {
	EXIT_RETURN,
	EXIT_JUMP,	   /* a tail call */
	EXIT_IF_CONDITION, /* a conditional one */
	EXIT_IF_OUTSIDE,   /* a jump through a register: a tail call, or a switch */
};

struct function_exit {
	uint64_t address;
	enum exit_kind kind;
	uint64_t target;	    /* of a direct jump, or 0 */
	uint64_t slot;		    /* the address of the pointer that it jumps through, or 0 */
	uint32_t condition;	    /* for the instruction set's is_taken() */
	const struct fetch *tested; /* the flags or the register that it depends on, or NULL */
	bool can_probe;
	bool is_switch;	 /* by its look */
	unsigned popped; /* see struct instruction */
};

struct instruction_place {
	uint64_t address;
	bool can_probe;
	bool is_conditional; /* see struct instruction */
};

struct function_code {
	struct code_range body,
		cold; /* `cold` is the part that the compiler moved away, if known */
	VEC(struct instruction_place) instructions; /* of the body */
	VEC(struct function_exit) exits;
	VEC(uint64_t) references; /* the addresses that it takes */
};

/* A call or a jump. */
struct transfer {
	uint64_t address;
	uint64_t target, slot; /* as an exit's */
	uint8_t length;
	bool is_call;
};

typedef VEC(struct transfer) transfer_list;

/* Each is by the symbols, or else by the frame rules. The size is 0 if there is none. */
struct code_range function_starting_at(struct object *object, uint64_t address);
struct code_range function_around(struct object *object, uint64_t address);
bool function_has_symbol(struct object *object, uint64_t address);

/* Whether the code there may be Thumb, in which nothing is decoded or probed. */
bool may_be_thumb(const struct object *object, uint64_t address);

/* Appends all but a switch's, as far as the bytes decode. They may be data. */
void list_transfers(const struct object *object, struct code_range range, transfer_list *transfers);

/* Fills an empty list with the jumps back to `entry`. Returns false if one cannot be probed. */
bool list_back_jumps(struct object *object, struct code_range body, uint64_t entry,
		     transfer_list *jumps);
/* The start of the range; or if the kernel cannot step that, a place that always comes next. */
struct instruction_place first_probe_place(const struct object *object, struct code_range range);
/* Whether the code that it passed over overwrites the register that a value comes from. */
bool skipped_code_changes(const struct object *object, struct code_range skipped,
			  const struct fetch *value);

bool instruction_decode(const struct object *object, uint64_t address,
			struct instruction *instruction);
bool instruction_can_be_probed(const struct object *object, uint64_t address);
bool instruction_is_return(const struct object *object, uint64_t address);
/* `size` may be 0 if no symbol gives it. Returns false for a function that is not trusted. */
bool function_decode(struct object *object, struct code_range body, struct function_code *code);
/* False too if no instruction of the body starts there. */
bool function_can_probe(const struct function_code *code, uint64_t address);
void function_code_free(struct function_code *code);

static inline bool range_holds(struct code_range range, uint64_t address)
{
	return address - range.start < range.size;
}
