/*
 * ir.h - a checked clause: a typed tree with nothing implicit.
 *
 * Inlines and translators are expanded, every conversion is a node, pointer arithmetic is in
 * bytes, and constants are folded, with the dead arm of a constant condition removed. A member
 * reached through a pointer is one IR_LOAD of its own address, so an analysis sees what a clause
 * reads as chains of offsets and loads. A subtree with no side effects may have several parents.
 */
#pragma once

#include "dcore/base/diag.h"
#include "dcore/ir/fact.h"
#include "dcore/ir/function.h"
#include "dcore/types/type.h"

/* No tree is deeper, so a walker may recurse. */
enum {
	IR_MAX_DEPTH = 1000
};

enum variable_scope {
	SCOPE_GLOBAL,
	SCOPE_THREAD,
	SCOPE_CLAUSE
};

/* What an element of an array takes of dynvarsize besides its key and value: its table's slot. */
enum {
	ELEMENT_OVERHEAD = 8
};

struct variable {
	const char *name;
	enum variable_scope scope;
	size_t index; /* in the program's `variables` */
	const struct type *type;
	const struct type **key_types; /* of an associative array */
	size_t key_count;
	struct loc loc;
};

/* Whether it takes room only while it is not 0. */
static inline bool variable_is_dynamic(const struct variable *variable)
{
	return variable->scope == SCOPE_THREAD || variable->key_count;
}

struct aggregation {
	const char *name; /* without the @ */
	size_t index;	  /* in the program's `aggregations` */
	enum aggregating_function function;
	const struct type **key_types;
	const char **key_names; /* the source text of the keys where it is first assigned */
	size_t key_count;
	int64_t low, high, step; /* lquantize's bounds; llquantize's magnitudes and steps */
	int64_t factor;		 /* of llquantize */
	struct loc loc;
};

enum ir_operator {
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_NEGATE,
	OP_COMPLEMENT,
	OP_NOT,
};

/* The comment on each kind lists its operands. */
enum ir_kind {
	IR_INTEGER,  /* none; `integer`, of any scalar type, or 0 as the NULL string */
	IR_STRING,   /* none; `string` */
	IR_ARGUMENT, /* none; the firing's raw value number `slot`, an int64_t */
	IR_FACT,     /* the index, if it takes one; `fact` */

	/* These three can be assigned to. */
	IR_VARIABLE, /* the keys, converted to its key types; `variable` */
	IR_LOAD,  /* an address: in the VM's memory, or as its type says in a program or the kernel
		   */
	IR_FIELD, /* a struct or array that is not an IR_LOAD, and a byte offset to check */

	IR_ADDRESS, /* a variable, or a field of one */
	IR_ASSIGN,  /* the target, and a value of its type */
	/* The target, and the right side of `op`, whose type the arithmetic is done in. */
	IR_UPDATE,
	/* A value for each member of the struct, in order; or none, for any type zeroed. */
	IR_COMPOSE,

	/*
	 * The value. Scalar to scalar narrows. To a string: from a scalar it reads the text at
	 * that address, and from a char array it stops at the array's end. From a string to a
	 * scalar gives an address in the VM's memory, and to a char array copies the text.
	 */
	IR_CONVERT,
	IR_UNARY,  /* a scalar; `op` */
	IR_BINARY, /* two scalars of one type (a shift's may differ), or two strings; `op` */
	IR_AND,	   /* two scalars, the second evaluated only if needed; gives 0 or 1 */
	IR_OR,
	IR_CHOICE,   /* a scalar and two arms: ?: and if. When void, an arm's value is dropped */
	IR_SEQUENCE, /* any number, in order; the value is the last one's */

	IR_STACK,  /* none; the type says whose, and how many frames (0 for the option's) */
	IR_SYMBOL, /* an address; the type says how to name it */

	IR_SUBROUTINE,	/* the arguments, converted to its prototype; `subroutine` */
	IR_ACTION,	/* the arguments; `action` and `format` */
	IR_AGGREGATION, /* none; `aggregation`, as the argument of an action */
	/* The keys, then the value unless it counts, then any increment; `aggregation`. */
	IR_AGGREGATE,
};

struct ir {
	enum ir_kind kind;
	const struct type *type;
	struct loc loc;
	const char *text; /* the source text of an action's argument, to name it by */
	struct ir **operands;
	size_t operand_count;
	union {
		int64_t integer;
		const char *string;
		unsigned slot;
		enum fact fact;
		const struct variable *variable;
		const struct aggregation *aggregation;
		enum subroutine subroutine;
		struct {
			enum ir_operator op;
			bool gives_old_value; /* x++ and x-- */
			uint32_t array_size; /* in bytes, if it adds an index to a declared array */
		};
		struct {
			enum action action;
			const struct format *format; /* or NULL */
		};
		struct { /* of a bit-field, from the first byte that it touches */
			unsigned bit_offset, bit_width;
		};
	};
};

static inline bool ir_is_bit_field(const struct ir *node)
{
	return (node->kind == IR_LOAD || node->kind == IR_FIELD) && node->bit_width;
}

/* The bytes that a place touches. In a packed struct, a bit-field's type may not fit there. */
static inline uint64_t ir_place_size(const struct ir *place)
{
	return ir_is_bit_field(place) ? (place->bit_offset + place->bit_width + 7) / 8
				      : place->type->size;
}

/* What a member or an element is part of. Any other node is its own whole. */
static inline const struct ir *ir_whole(const struct ir *node)
{
	while (node->kind == IR_FIELD)
		node = node->operands[0];
	return node;
}

static inline bool conversion_keeps_bits(const struct type *from, const struct type *to)
{
	return type_is_scalar(from) && type_is_scalar(to) &&
	       (to->size == 8 ||
		(to->kind == TYPE_POINTER && type_is_short_address(from) && !from->is_signed));
}

/* Skips the conversions that change no bit. */
static inline const struct ir *ir_bare(const struct ir *node)
{
	while (node->kind == IR_CONVERT &&
	       conversion_keeps_bits(node->operands[0]->type, node->type))
		node = node->operands[0];
	return node;
}

static inline bool ir_is_call_of(const struct ir *node, enum subroutine subroutine)
{
	return node->kind == IR_SUBROUTINE && node->subroutine == subroutine;
}

static inline bool ir_contains(const struct ir *node, enum ir_kind kind)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (ir_contains(node->operands[i], kind))
			return true;
	return node->kind == kind;
}
