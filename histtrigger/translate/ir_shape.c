#include "histtrigger/translate/ir_shape.h"

bool ir_is_fact(const struct ir *node, enum fact fact)
{
	node = ir_bare(node);
	return node->kind == IR_FACT && node->fact == fact;
}

bool ir_is_zero(const struct ir *node)
{
	return node->kind == IR_INTEGER && !node->integer;
}

static bool may_fault_itself(const struct ir *node)
{
	switch (node->kind) {
	case IR_INTEGER:
	case IR_STRING:
	case IR_ARGUMENT:
	case IR_FACT:
	case IR_VARIABLE:
	case IR_UNARY:
	case IR_AND:
	case IR_OR:
	case IR_CHOICE:
	case IR_SEQUENCE:
		return false;
	case IR_CONVERT:
		return node->type->kind == TYPE_STRING;
	case IR_BINARY:
		return (node->op == OP_DIVIDE || node->op == OP_REMAINDER) &&
		       (node->operands[1]->kind != IR_INTEGER || !node->operands[1]->integer);
	default:
		return true;
	}
}

bool ir_is_quiet(const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (!ir_is_quiet(node->operands[i]))
			return false;
	return !may_fault_itself(node);
}

/* A fault would keep the clause from its exit(), so every statement must be safe. */
bool ir_always_exits(const struct ir *body)
{
	bool exits = false;

	for (size_t i = 0; i < body->operand_count; i++) {
		const struct ir *statement = body->operands[i];

		if (statement->kind != IR_ACTION)
			return false;
		for (size_t j = 0; j < statement->operand_count; j++)
			if (statement->operands[j]->kind != IR_AGGREGATION &&
			    !ir_is_quiet(statement->operands[j]))
				return false;
		exits |= statement->action == ACTION_EXIT;
	}
	return exits;
}
