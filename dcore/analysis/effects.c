#include "dcore/analysis/effects.h"

struct effects effects_create(const struct program *program)
{
	return (struct effects){
		.variables = xcalloc(program->variables.count, sizeof(bool)),
		.assigned = xcalloc(program->variables.count, sizeof(bool)),
		.named = xcalloc(program->variables.count, sizeof(bool)),
		.aggregations = xcalloc(program->aggregations.count, sizeof(bool)),
	};
}

void effects_free(struct effects *effects)
{
	free(effects->variables);
	free(effects->assigned);
	free(effects->named);
	free(effects->aggregations);
}

/* Anything may be written through an address. */
static bool may_write_first_operand(const struct ir *node)
{
	return node->kind == IR_ASSIGN || node->kind == IR_UPDATE || node->kind == IR_ADDRESS;
}

static bool is_speculative(const struct ir *node)
{
	if (node->kind != IR_ACTION)
		return ir_is_call_of(node, SUBR_SPECULATION);
	return node->action == ACTION_SPECULATE || node->action == ACTION_COMMIT ||
	       node->action == ACTION_DISCARD;
}

void effects_add(struct effects *effects, const struct ir *node)
{
	if (may_write_first_operand(node) && ir_whole(node->operands[0])->kind == IR_VARIABLE) {
		size_t index = ir_whole(node->operands[0])->variable->index;

		effects->variables[index] = true;
		effects->assigned[index] |= node->kind == IR_ASSIGN;
	}
	if (node->kind == IR_VARIABLE)
		effects->named[node->variable->index] = true;
	if (node->kind == IR_AGGREGATE)
		effects->aggregations[node->aggregation->index] = true;
	effects->records |= node->kind == IR_ACTION;
	effects->speculates |= is_speculative(node);
	for (size_t i = 0; i < node->operand_count; i++)
		effects_add(effects, node->operands[i]);
}

void effects_add_clause(struct effects *effects, const struct clause *clause)
{
	if (clause->predicate)
		effects_add(effects, clause->predicate);
	effects_add(effects, clause->body);
}
