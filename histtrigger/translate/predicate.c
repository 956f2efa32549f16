/* predicate.c - expressions as conditions. */
#include "histtrigger/translate/ir_shape.h"
#include "histtrigger/translate/translate.h"

static const struct condition *implied(struct translator *translator, const struct ir *node,
				       bool truth);

static struct arena *arena_of(const struct translator *translator)
{
	return &translator->source->plan->arena;
}

static const struct condition *or_opposite(struct translator *translator,
					   const struct condition *condition, bool truth)
{
	return condition && !truth ? condition_not(arena_of(translator), condition) : condition;
}

static const struct condition *text_equals(struct translator *translator,
					   const struct operand *value, const char *text)
{
	size_t kept = longest_string(translator->source->plan->program->options);

	if (value->kind == OPERAND_STRING)
		return condition_constant(!strncmp(value->text, text, kept));
	if (strlen(text) >= kept)
		return NULL;
	if (value->kind == OPERAND_CALL)
		return variant_numbers(translator->source, translator->variant, text);
	return condition_text_is(arena_of(translator), value->input, text);
}

/* In unsigned order the negative numbers follow the others. */
static const struct condition *at_most(struct arena *arena, const struct operand *value,
				       int64_t bound, bool is_signed)
{
	if (is_signed || bound >= 0)
		return condition_between(arena, value, is_signed ? INT64_MIN : 0, bound);
	if (bound == -1)
		return condition_constant(true);

	const struct condition *above = condition_between(arena, value, bound + 1, -1);

	return above ? condition_not(arena, above) : NULL;
}

static const struct condition *relate(struct translator *translator, const struct operand *value,
				      enum ir_operator op, const struct operand *constant,
				      bool is_signed)
{
	struct arena *arena = arena_of(translator);
	int64_t bound = constant->offset;
	bool is_equality = op == OP_EQUAL || op == OP_NOT_EQUAL;
	const struct condition *condition;

	if (constant->kind == OPERAND_STRING)
		condition = is_equality ? text_equals(translator, value, constant->text) : NULL;
	else if (is_equality)
		condition = condition_between(arena, value, bound, bound);
	else if (op == OP_LESS_EQUAL || op == OP_GREATER)
		condition = at_most(arena, value, bound, is_signed);
	else if (bound == (is_signed ? INT64_MIN : 0))
		condition = condition_constant(false);
	else
		condition = at_most(arena, value, (int64_t)((uint64_t)bound - 1), is_signed);
	return or_opposite(translator, condition,
			   op == OP_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL);
}

static enum ir_operator mirrored(enum ir_operator op)
{
	static const enum ir_operator mirrors[] = {
		[OP_EQUAL] = OP_EQUAL,	[OP_NOT_EQUAL] = OP_NOT_EQUAL,
		[OP_LESS] = OP_GREATER, [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
		[OP_GREATER] = OP_LESS, [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
	};

	return mirrors[op];
}

static const struct condition *comparison(struct translator *translator, const struct ir *node)
{
	bool is_signed = node->operands[0]->type->is_signed;
	struct operand left, right;

	if (!translate_value(translator, node->operands[0], &left) ||
	    !translate_value(translator, node->operands[1], &right))
		return NULL;
	if (operand_is_constant(&right))
		return relate(translator, &left, node->op, &right, is_signed);
	if (operand_is_constant(&left))
		return relate(translator, &right, mirrored(node->op), &left, is_signed);
	return NULL;
}

static bool is_masking(const struct ir *node)
{
	return node->kind == IR_BINARY && node->op == OP_BIT_AND &&
	       node->operands[1]->kind == IR_INTEGER;
}

/* (value & mask) == wanted */
static const struct condition *masked_equals(struct translator *translator, const struct ir *node,
					     uint64_t wanted)
{
	struct arena *arena = arena_of(translator);
	uint64_t mask = node->operands[1]->integer;
	struct operand value;

	if (!translate_value(translator, node->operands[0], &value))
		return NULL;

	const struct condition *equal =
		or_opposite(translator, condition_any_bit(arena, &value, mask & ~wanted), false);

	if (equal && (wanted & ~mask))
		return condition_constant(false);
	for (; equal && wanted; wanted &= wanted - 1)
		equal = condition_and(arena, equal,
				      condition_any_bit(arena, &value, wanted & -wanted));
	return equal;
}

/* NULL if no filter says just when the value is not zero. */
static const struct condition *exact_test(struct translator *translator, const struct ir *node)
{
	struct operand value;

	if (is_masking(node))
		return or_opposite(translator, masked_equals(translator, node, 0), false);
	if (node->kind == IR_VARIABLE && node->variable == translator->start_time)
		return condition_constant(true);
	if (node->kind != IR_BINARY || node->op < OP_EQUAL)
		return translate_value(translator, node, &value)
			       ? or_opposite(translator,
					     condition_between(arena_of(translator), &value, 0, 0),
					     false)
			       : NULL;
	if (node->op <= OP_NOT_EQUAL && is_masking(ir_bare(node->operands[0])) &&
	    node->operands[1]->kind == IR_INTEGER)
		return or_opposite(translator,
				   masked_equals(translator, ir_bare(node->operands[0]),
						 node->operands[1]->integer),
				   node->op == OP_EQUAL);
	return comparison(translator, node);
}

/* The thread-local variable that cannot be zero if the node has this truth, or NULL. */
static const struct variable *variable_known_set(const struct ir *node, bool truth)
{
	if (node->kind == IR_BINARY && node->operands[1]->kind == IR_INTEGER && truth) {
		int64_t bound = node->operands[1]->integer;

		truth = node->op == OP_EQUAL ? bound != 0 : node->op == OP_GREATER && bound >= 0;
		node = ir_bare(node->operands[0]);
	}
	if (!truth || node->kind != IR_VARIABLE || node->variable->scope != SCOPE_THREAD)
		return NULL;
	return ir_is_quiet(node) ? node->variable : NULL;
}

static const struct condition *implied_by_test(struct translator *translator, const struct ir *node,
					       bool truth)
{
	const struct condition *exact =
		or_opposite(translator, exact_test(translator, node), truth);
	const struct variable *variable = variable_known_set(node, truth);

	if (exact)
		return exact;
	obstruct(translator->obstacle, node->loc, "no filter can make this test",
		 "compare one value with a constant");
	return variable && translator->implied_by ? translator->implied_by(translator, variable)
						  : condition_constant(true);
}

/* The right side must not keep the left from running, if that could be noticed. */
static const struct condition *implied_by_logic(struct translator *translator,
						const struct ir *node, bool truth)
{
	struct obstacle *outer = translator->obstacle, own = { 0 };

	translator->obstacle = &own;

	const struct condition *left = implied(translator, node->operands[0], truth);

	translator->obstacle = outer;
	if (own.reason)
		obstruct(outer, own.loc, own.reason, own.advice);
	if ((node->kind == IR_OR) == truth)
		return condition_or(arena_of(translator), left,
				    implied(translator, node->operands[1], truth));
	if (own.reason && !ir_is_quiet(node->operands[0]))
		return left;
	return condition_and(arena_of(translator), left,
			     implied(translator, node->operands[1], truth));
}

static bool compares_with_zero(const struct ir *node)
{
	return node->kind == IR_BINARY && (node->op == OP_EQUAL || node->op == OP_NOT_EQUAL) &&
	       type_is_scalar(node->operands[0]->type) && ir_is_zero(node->operands[1]);
}

static const struct condition *implied(struct translator *translator, const struct ir *node,
				       bool truth)
{
	node = ir_bare(node);
	if (node->kind == IR_AND || node->kind == IR_OR)
		return implied_by_logic(translator, node, truth);
	if (node->kind == IR_UNARY && node->op == OP_NOT)
		return implied(translator, node->operands[0], !truth);
	if (compares_with_zero(node))
		return implied(translator, node->operands[0], truth == (node->op == OP_NOT_EQUAL));
	return implied_by_test(translator, node, truth);
}

const struct condition *translate_predicate(struct translator *translator,
					    const struct ir *predicate)
{
	return predicate ? implied(translator, predicate, true) : condition_constant(true);
}

const struct condition *translate_firing(struct translator *translator, const struct clause *clause)
{
	struct arena *arena = arena_of(translator);
	const struct condition *when = condition_and(arena, translator->variant->when,
						     source_traced_cpus(translator->source));

	return condition_and(arena, when, translate_predicate(translator, clause->predicate));
}
