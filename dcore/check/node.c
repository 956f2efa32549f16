#include "dcore/check/node.h"

#include <string.h>
#include <sys/param.h>

enum {
	MAX_NODES = 1000000,
	/* finish_aggregations() may put one more conversion into a finished tree. */
	MAX_DEPTH = IR_MAX_DEPTH - 1,
};

static void limit_size(struct checker *checker, struct loc loc, size_t size)
{
	if (size > MAX_NODES)
		reject(checker, loc, "D_LIMIT",
		       "the program is too large once expanded: the limit is %d operations",
		       MAX_NODES);
}

void keep_tree(struct checker *checker, const struct ir *tree)
{
	checker->weight += node_of(tree)->weight;
	limit_size(checker, tree->loc, checker->weight);
}

static struct node *new_node(struct checker *checker, struct loc loc, size_t weight)
{
	limit_size(checker, loc, ++checker->nodes);
	limit_size(checker, loc, weight);
	return arena_new(checker->arena, struct node);
}

struct ir *new_ir(struct checker *checker, enum ir_kind kind, const struct type *type,
		  struct loc loc, struct ir *const *operands, size_t count)
{
	size_t weight = 1;
	unsigned depth = 1;
	bool has_effects =
		kind == IR_ASSIGN || kind == IR_UPDATE || kind == IR_ACTION || kind == IR_AGGREGATE;

	for (size_t i = 0; i < count; i++) {
		const struct node *operand = node_of(operands[i]);

		weight += operand->weight;
		depth = MAX(depth, operand->depth + 1);
		has_effects |= operand->has_effects;
	}
	if (depth > MAX_DEPTH)
		reject_too_deep(checker, loc);

	struct node *node = new_node(checker, loc, weight);

	node->ir.kind = kind;
	node->ir.type = type;
	/* A refusal or a fault should name the script's line: its reader cannot see the library. */
	node->ir.loc = checker->scope == &checker->library ? checker->last_use : loc;
	node->ir.operand_count = count;
	if (count)
		node->ir.operands = arena_copy(checker->arena, operands, count * sizeof(*operands));
	node->depth = depth;
	node->weight = MIN(weight, MAX_NODES);
	node->has_effects = has_effects;
	return &node->ir;
}

struct ir *copy_ir(struct checker *checker, const struct ir *original)
{
	struct node *node = new_node(checker, original->loc, 1);

	*node = *node_of(original);
	return &node->ir;
}

struct ir *new_integer(struct checker *checker, const struct type *type, uint64_t value,
		       struct loc loc)
{
	struct ir *constant = new_ir(checker, IR_INTEGER, type, loc, NULL, 0);

	constant->integer = scalar_narrow(value, type->size, type->is_signed);
	return constant;
}

struct ir *new_zero(struct checker *checker, const struct type *type, struct loc loc)
{
	bool is_word = type_is_scalar(type) || type->kind == TYPE_STRING;

	return new_ir(checker, is_word ? IR_INTEGER : IR_COMPOSE, type, loc, NULL, 0);
}

struct ir *new_unary(struct checker *checker, enum ir_operator op, const struct type *type,
		     struct loc loc, struct ir *operand)
{
	if (is_constant(operand)) {
		uint64_t value = operand->integer;

		value = op == OP_NEGATE ? -value : op == OP_COMPLEMENT ? ~value : !value;
		return new_integer(checker, type, value, loc);
	}

	struct ir *unary = new_ir(checker, IR_UNARY, type, loc, OPERANDS(operand));

	unary->op = op;
	return unary;
}

static bool holds(enum ir_operator op, int order)
{
	switch (op) {
	case OP_EQUAL:
		return order == 0;
	case OP_NOT_EQUAL:
		return order != 0;
	case OP_LESS:
		return order < 0;
	case OP_LESS_EQUAL:
		return order <= 0;
	case OP_GREATER:
		return order > 0;
	default:
		return order >= 0;
	}
}

static uint64_t fold_division(enum ir_operator op, uint64_t a, uint64_t b, bool is_signed)
{
	if (!is_signed)
		return op == OP_DIVIDE ? a / b : a % b;
	if ((int64_t)b == -1)
		return op == OP_DIVIDE ? -a : 0;
	return op == OP_DIVIDE ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b;
}

static uint64_t fold(enum ir_operator op, uint64_t a, uint64_t b, bool is_signed)
{
	switch (op) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
	case OP_REMAINDER:
		return fold_division(op, a, b, is_signed);
	case OP_SHIFT_LEFT:
		return a << (b & 63);
	case OP_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)a >> (b & 63)) : a >> (b & 63);
	case OP_BIT_AND:
		return a & b;
	case OP_BIT_OR:
		return a | b;
	case OP_BIT_XOR:
		return a ^ b;
	default:
		if (a == b)
			return holds(op, 0);
		return holds(op, (is_signed ? (int64_t)a < (int64_t)b : a < b) ? -1 : 1);
	}
}

struct ir *new_binary(struct checker *checker, enum ir_operator op, const struct type *type,
		      struct loc loc, struct ir *left, struct ir *right)
{
	bool divides = op == OP_DIVIDE || op == OP_REMAINDER;

	if (is_constant(left) && is_constant(right) && (!divides || right->integer))
		return new_integer(checker, type,
				   fold(op, left->integer, right->integer, left->type->is_signed),
				   loc);
	if (left->kind == IR_STRING && right->kind == IR_STRING)
		return new_integer(checker, type,
				   holds(op, strncmp(left->string, right->string,
						     longest_string(checker->program->options))),
				   loc);

	struct ir *binary = new_ir(checker, IR_BINARY, type, loc, OPERANDS(left, right));

	binary->op = op;
	return binary;
}

static struct ir *new_truth(struct checker *checker, struct ir *value)
{
	bool compares = value->kind == IR_BINARY && value->op >= OP_EQUAL;
	bool negates = value->kind == IR_UNARY && value->op == OP_NOT;

	if (compares || negates || value->kind == IR_AND || value->kind == IR_OR)
		return value;
	return new_binary(checker, OP_NOT_EQUAL, INT_TYPE, value->loc, value,
			  new_zero(checker, value->type, value->loc));
}

struct ir *new_logical(struct checker *checker, enum ir_kind kind, struct loc loc, struct ir *left,
		       struct ir *right)
{
	bool decisive = kind == IR_OR;

	if (is_constant(left))
		return !!left->integer == decisive ? new_integer(checker, INT_TYPE, decisive, loc)
						   : new_truth(checker, right);
	if (is_constant(right) && !!right->integer != decisive)
		return new_truth(checker, left);
	return new_ir(checker, kind, INT_TYPE, loc, OPERANDS(left, right));
}

struct ir *new_choice(struct checker *checker, const struct type *type, struct loc loc,
		      struct ir *condition, struct ir *yes, struct ir *no)
{
	if (!is_constant(condition))
		return new_ir(checker, IR_CHOICE, type, loc, OPERANDS(condition, yes, no));

	struct ir *taken = condition->integer ? yes : no;

	if (type->kind != TYPE_VOID || taken->type->kind == TYPE_VOID)
		return taken;
	return new_after(checker, taken, new_ir(checker, IR_SEQUENCE, type, loc, NULL, 0));
}

struct ir *new_after(struct checker *checker, struct ir *first, struct ir *value)
{
	const struct translation *translation = node_of(value)->translation;

	if (!first)
		return value;
	if (!translation)
		return new_ir(checker, IR_SEQUENCE, value->type, value->loc,
			      OPERANDS(first, value));

	struct translation *later = arena_copy(checker->arena, translation, sizeof(*translation));

	later->setup = later->setup ? new_after(checker, first, later->setup) : first;
	value = copy_ir(checker, value);
	node_of(value)->translation = later;
	return value;
}

struct ir *new_narrowing(struct checker *checker, const struct type *type, struct ir *value)
{
	if (is_constant(value))
		return new_integer(checker, type, value->integer, value->loc);
	value = &node_of(ir_bare(value))->ir;
	if (value->type == type && !node_of(value)->wide && !ir_is_bit_field(value))
		return value;
	return new_ir(checker, IR_CONVERT, type, value->loc, OPERANDS(value));
}

struct ir *new_offset(struct checker *checker, const struct type *pointer, struct ir *address,
		      struct ir *bytes)
{
	const struct ir *sum = ir_bare(address);
	const struct type *distance = pointer->size == 8 ? pointer : LONG_TYPE;

	if (is_constant(bytes) && sum->kind == IR_BINARY && sum->op == OP_ADD &&
	    (sum->type->size == 8 || sum->type->kind == TYPE_POINTER) &&
	    is_constant(sum->operands[1])) {
		address = sum->operands[0];
		bytes = new_integer(checker, distance,
				    (uint64_t)sum->operands[1]->integer + bytes->integer,
				    bytes->loc);
	}
	address = new_narrowing(checker, pointer, address);
	if (is_constant(bytes) && !bytes->integer)
		return address;
	return new_binary(checker, OP_ADD, pointer, bytes->loc, address,
			  new_narrowing(checker, distance, bytes));
}
