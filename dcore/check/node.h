/*
 * node.h - build IR, folding constants on the way.
 *
 * Nothing here returns NULL. Passing a limit on size is recorded in the diag, where
 * check_operand() finds it.
 */
#pragma once

#include "dcore/check/checker.h"

/* An xlate whose members are expanded only when it is known which are wanted. */
struct translation {
	struct translator *translator;
	struct ir *input;
	struct ir *setup; /* to run first, or NULL */
};

/* Every node that the checker makes is one of these. */
struct node {
	struct ir ir;
	unsigned depth;
	unsigned weight; /* its size as a tree, counting shared subtrees each time */
	bool has_effects;
	/*
	 * The same int arithmetic done in 64 bits, where that can differ. DTrace's registers do not
	 * wrap at 32 bits, so scripts compare timestamps with 5 * 1000000000. C leaves the overflow
	 * undefined, so both hold if an implicit widening takes this in place of the node.
	 * Arithmetic in a narrower type has one too, which any widening takes, as if C had
	 * promoted.
	 */
	struct ir *wide;
	const struct translation *translation;
};

static inline struct node *node_of(const struct ir *ir)
{
	return CONTAINER_OF(ir, struct node, ir);
}

#define INT_TYPE type_integer(4, true)
#define LONG_TYPE type_integer(8, true)

/* For `operands` and `count`. */
#define OPERANDS(...) (struct ir *[]){ __VA_ARGS__ }, COUNT_OF(((struct ir *[]){ __VA_ARGS__ }))

NEVER_NULL struct ir *new_ir(struct checker *checker, enum ir_kind kind, const struct type *type,
			     struct loc loc, struct ir *const *operands, size_t count);
/* Counts a finished tree toward the size of the program. */
void keep_tree(struct checker *checker, const struct ir *tree);
NEVER_NULL struct ir *copy_ir(struct checker *checker, const struct ir *original);
NEVER_NULL struct ir *new_integer(struct checker *checker, const struct type *type, uint64_t value,
				  struct loc loc);
NEVER_NULL struct ir *new_zero(struct checker *checker, const struct type *type, struct loc loc);
NEVER_NULL struct ir *new_unary(struct checker *checker, enum ir_operator op,
				const struct type *type, struct loc loc, struct ir *operand);
NEVER_NULL struct ir *new_binary(struct checker *checker, enum ir_operator op,
				 const struct type *type, struct loc loc, struct ir *left,
				 struct ir *right);
/* `kind` is IR_AND or IR_OR. */
NEVER_NULL struct ir *new_logical(struct checker *checker, enum ir_kind kind, struct loc loc,
				  struct ir *left, struct ir *right);
NEVER_NULL struct ir *new_choice(struct checker *checker, const struct type *type, struct loc loc,
				 struct ir *condition, struct ir *yes, struct ir *no);
/* The value, after `first`, which may be NULL. */
NEVER_NULL struct ir *new_after(struct checker *checker, struct ir *first, struct ir *value);
/* Between any two scalars. */
NEVER_NULL struct ir *new_narrowing(struct checker *checker, const struct type *type,
				    struct ir *value);
/* An address plus a number of bytes, as a pointer of the given type. */
NEVER_NULL struct ir *new_offset(struct checker *checker, const struct type *pointer,
				 struct ir *address, struct ir *bytes);

static inline bool is_constant(const struct ir *value)
{
	return value->kind == IR_INTEGER;
}

static inline bool is_integer(const struct ir *value)
{
	return value->type->kind == TYPE_INTEGER;
}

static inline bool is_null(const struct ir *value)
{
	return is_constant(value) && is_integer(value) && !value->integer;
}
