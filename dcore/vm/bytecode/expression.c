/* expression.c - translates operators and control flow, and hands other nodes on. */
#include "dcore/vm/bytecode/generator.h"

static const struct operator_row {
	enum opcode if_signed, if_unsigned;
	bool swaps, may_overflow;
} operator_rows[] = {
	[OP_ADD] = { DO_ADD, DO_ADD, .may_overflow = true },
	[OP_SUBTRACT] = { DO_SUBTRACT, DO_SUBTRACT, .may_overflow = true },
	[OP_MULTIPLY] = { DO_MULTIPLY, DO_MULTIPLY, .may_overflow = true },
	[OP_DIVIDE] = { DO_DIVIDE, DO_DIVIDE_UNSIGNED, .may_overflow = true },
	[OP_REMAINDER] = { DO_REMAINDER, .if_unsigned = DO_REMAINDER_UNSIGNED },
	[OP_SHIFT_LEFT] = { DO_SHIFT_LEFT, DO_SHIFT_LEFT, .may_overflow = true },
	[OP_SHIFT_RIGHT] = { DO_SHIFT_RIGHT, .if_unsigned = DO_SHIFT_RIGHT_UNSIGNED },
	[OP_BIT_AND] = { DO_AND, .if_unsigned = DO_AND },
	[OP_BIT_OR] = { DO_OR, .if_unsigned = DO_OR },
	[OP_BIT_XOR] = { DO_XOR, .if_unsigned = DO_XOR },
	[OP_EQUAL] = { DO_EQUAL, .if_unsigned = DO_EQUAL },
	[OP_NOT_EQUAL] = { DO_DIFFERENT, .if_unsigned = DO_DIFFERENT },
	[OP_LESS] = { DO_LESS, .if_unsigned = DO_LESS_UNSIGNED },
	[OP_LESS_EQUAL] = { DO_AT_MOST, .if_unsigned = DO_AT_MOST_UNSIGNED },
	[OP_GREATER] = { DO_LESS, DO_LESS_UNSIGNED, .swaps = true },
	[OP_GREATER_EQUAL] = { DO_AT_MOST, DO_AT_MOST_UNSIGNED, .swaps = true },
};

uint32_t generate_arithmetic(struct generator *generator, const struct ir *node,
			     const struct type *type, uint32_t left, uint32_t right)
{
	const struct operator_row *row = &operator_rows[node->op];
	uint32_t result = emit(generator, type->is_signed ? row->if_signed : row->if_unsigned, node,
			       row->swaps ? right : left, row->swaps ? left : right, 0);

	if (node->op <= OP_SUBTRACT)
		return emit_narrowing(generator, node, result, type);
	return row->may_overflow ? emit_extension(generator, node, result, type, 8 * type->size)
				 : result;
}

struct operands {
	const struct type *type;
	uint32_t left, right;
};

/* NULL is less than any string, except that Solaris scripts test for it with the literal "". */
static uint32_t generate_side(struct generator *generator, const struct ir *side,
			      const struct ir *other)
{
	uint32_t value = generate_value(generator, side);

	if (other->kind == IR_STRING && !*other->string)
		return emit(generator, DO_TEXT_OR_EMPTY, side, value, 0, 0);
	return value;
}

/* Two strings become their order and 0. */
static struct operands generate_operands(struct generator *generator, const struct ir *node)
{
	const struct ir *left = node->operands[0], *right = node->operands[1];
	struct operands operands = { .type = left->type };

	operands.left = generate_side(generator, left, right);
	operands.right = generate_side(generator, right, left);
	if (left->type->kind != TYPE_STRING)
		return operands;
	return (struct operands){
		type_integer(8, true),
		emit(generator, DO_COMPARE_TEXT, node, operands.left, operands.right, 0),
		generator->zero,
	};
}

static uint32_t generate_binary(struct generator *generator, const struct ir *node)
{
	struct operands operands = generate_operands(generator, node);

	return generate_arithmetic(generator, node, operands.type, operands.left, operands.right);
}

static void emit_jump(struct generator *generator, enum opcode opcode, const struct ir *node,
		      struct operands operands, struct jumps *jumps)
{
	emit(generator, opcode, node, operands.left, operands.right, jumps->last);
	jumps->last = generator->code->instructions.count;
}

void land_jumps(struct generator *generator, struct jumps jumps)
{
	while (jumps.last) {
		struct instruction *jump = &generator->code->instructions.items[jumps.last - 1];

		jumps.last = jump->c;
		jump->c = generator->code->instructions.count;
	}
}

static void generate_logical_jump(struct generator *generator, const struct ir *node, bool truth,
				  struct jumps *jumps)
{
	bool deciding = node->kind == IR_OR; /* the value of the left side that settles it */
	struct jumps past = { 0 };

	generate_jump_if(generator, node->operands[0], deciding, truth == deciding ? jumps : &past);
	generate_jump_if(generator, node->operands[1], truth, jumps);
	land_jumps(generator, past);
}

static bool is_constant(const struct ir *node)
{
	return node->kind == IR_INTEGER || node->kind == IR_STRING;
}

static bool only_tests(enum ir_operator op)
{
	return op == OP_BIT_AND || (op >= OP_EQUAL && op <= OP_GREATER_EQUAL);
}

/* What a condition tests by itself, or against a constant: self->t in `(this->t = self->t) > 0`. */
static const struct ir *tested_place(const struct ir *node)
{
	if (node->kind == IR_CONVERT || node->kind == IR_UPDATE)
		return tested_place(node->operands[0]);
	if (node->kind == IR_ASSIGN)
		return tested_place(node->operands[1]);
	for (int side = 0; node->kind == IR_BINARY && only_tests(node->op) && side < 2; side++)
		if (is_constant(node->operands[side]))
			return tested_place(node->operands[!side]);
	return node;
}

void generate_jump_if(struct generator *generator, const struct ir *condition, bool truth,
		      struct jumps *jumps)
{
	struct operands operands = { .right = generator->zero };

	if (condition->kind == IR_AND || condition->kind == IR_OR) {
		generate_logical_jump(generator, condition, truth, jumps);
		return;
	}
	if (condition->kind == IR_UNARY && condition->op == OP_NOT) {
		generate_jump_if(generator, condition->operands[0], !truth, jumps);
		return;
	}

	const struct ir *outer = generator->tested;

	generator->tested = generator->is_testing ? tested_place(condition) : NULL;
	if (condition->kind == IR_BINARY &&
	    (condition->op == OP_EQUAL || condition->op == OP_NOT_EQUAL)) {
		operands = generate_operands(generator, condition);
		truth ^= condition->op == OP_EQUAL;
	} else {
		operands.left = generate_value(generator, condition);
	}
	generator->tested = outer;
	emit_jump(generator, truth ? DO_JUMP_IF_DIFFERENT : DO_JUMP_IF_EQUAL, condition, operands,
		  jumps);
}

void generate_test(struct generator *generator, const struct ir *condition, struct jumps *jumps)
{
	bool was_testing = generator->is_testing;

	generator->is_testing = true;
	generate_jump_if(generator, condition, false, jumps);
	generator->is_testing = was_testing;
}

static uint32_t generate_truth(struct generator *generator, const struct ir *node)
{
	uint32_t result = emit(generator, DO_MOVE, node, generator->zero, 0, 0);
	struct jumps if_false = { 0 };

	generate_jump_if(generator, node, false, &if_false);
	emit_move(generator, node, result, new_constant(generator, 1));
	land_jumps(generator, if_false);
	return result;
}

static uint32_t generate_unary(struct generator *generator, const struct ir *node)
{
	if (node->op == OP_NOT)
		return generate_truth(generator, node);

	/* ~x is -1 - x. */
	uint32_t from = node->op == OP_NEGATE ? generator->zero : new_constant(generator, -1);
	uint32_t value = generate_value(generator, node->operands[0]);

	return emit_extension(generator, node, emit(generator, DO_SUBTRACT, node, from, value, 0),
			      node->type, 8 * node->type->size);
}

static void generate_arm(struct generator *generator, const struct ir *choice, size_t arm,
			 uint32_t result)
{
	if (choice->type->kind == TYPE_VOID)
		generate_statement(generator, choice->operands[arm]);
	else
		emit_move(generator, choice, result,
			  generate_value(generator, choice->operands[arm]));
}

static uint32_t generate_choice(struct generator *generator, const struct ir *node)
{
	uint32_t result = new_constant(generator, 0);
	struct jumps otherwise = { 0 }, done = { 0 };

	if (node->type->kind == TYPE_VOID)
		generate_test(generator, node->operands[0], &otherwise);
	else
		generate_jump_if(generator, node->operands[0], false, &otherwise);
	generate_arm(generator, node, 1, result);
	emit_jump(generator, DO_JUMP, node, (struct operands){ 0 }, &done);
	land_jumps(generator, otherwise);
	generate_arm(generator, node, 2, result);
	land_jumps(generator, done);
	return result;
}

static uint32_t generate_sequence(struct generator *generator, const struct ir *node)
{
	uint32_t last = generator->zero;

	for (size_t i = 0; i < node->operand_count; i++)
		last = generate_value(generator, node->operands[i]);
	return last;
}

static uint32_t generate_call(struct generator *generator, const struct ir *node)
{
	uint32_t arguments = generate_list(generator, node, node->operand_count);
	uint32_t result = emit(generator, DO_CALL, node, arguments, 0, 0);

	if (!type_is_scalar(node->type))
		return result;
	return emit_narrowing(generator, node, result, node->type);
}

uint32_t generate_value(struct generator *generator, const struct ir *node)
{
	switch (node->kind) {
	case IR_INTEGER:
		return new_constant(generator, node->integer);
	case IR_STRING:
		return new_pointer(generator, node, copy_literal(generator, node));
	case IR_ARGUMENT:
		return emit(generator, DO_ARGUMENT, node, 0, 0, node->slot);
	case IR_FACT:
		return generate_fact(generator, node);
	case IR_VARIABLE:
	case IR_LOAD:
	case IR_FIELD:
		return generate_read(generator, node);
	case IR_ADDRESS:
		return generate_address(generator, node->operands[0]);
	case IR_ASSIGN:
		return generate_assignment(generator, node);
	case IR_UPDATE:
		return generate_update(generator, node, true);
	case IR_COMPOSE:
		return generate_composition(generator, node);
	case IR_CONVERT:
		return generate_conversion(generator, node);
	case IR_UNARY:
		return generate_unary(generator, node);
	case IR_BINARY:
		return generate_binary(generator, node);
	case IR_AND:
	case IR_OR:
		return generate_truth(generator, node);
	case IR_CHOICE:
		return generate_choice(generator, node);
	case IR_SEQUENCE:
		return generate_sequence(generator, node);
	case IR_STACK:
		return generate_stack(generator, node);
	case IR_SYMBOL:
		return generate_symbol(generator, node);
	case IR_SUBROUTINE:
		return generate_call(generator, node);
	case IR_ACTION:
		generate_action(generator, node);
		break;
	case IR_AGGREGATE:
		generate_aggregate(generator, node);
		break;
	case IR_AGGREGATION:
		break;
	}
	return generator->zero;
}

void generate_statement(struct generator *generator, const struct ir *node)
{
	if (node->kind == IR_SEQUENCE)
		for (size_t i = 0; i < node->operand_count; i++)
			generate_statement(generator, node->operands[i]);
	else if (node->kind == IR_UPDATE)
		generate_update(generator, node, false);
	else
		generate_value(generator, node);
}
