/*
 * durations.c - lets a program time calls in a capture that has their durations but no times.
 *
 * There `timestamp` is a stand-in that tells one entry from another. A program may save it at an
 * fbt entry, and at a return subtract it from `timestamp`. That becomes a question to the host,
 * which has an answer if the two are ends of one call. Every other use is refused, so no stand-in
 * can reach the output.
 */
#include <string.h>

#include "dcore/check/node.h"
#include "dcore/probe/builtin.h"

enum use {
	AS_NOTHING,
	AS_TRUTH,
	AS_VALUE
};

struct survey {
	struct checker *checker;
	bool *holds_time;	  /* by variable */
	bool at_entry, at_return; /* all of the clause's probes are */
};

static bool is_timestamp(const struct ir *node)
{
	node = ir_bare(node);
	return node->kind == IR_FACT && node->fact == FACT_TIMESTAMP;
}

static bool is_saved_time(const struct survey *survey, const struct ir *node)
{
	node = ir_bare(node);
	return node->kind == IR_VARIABLE && survey->holds_time[node->variable->index];
}

static bool is_zero(const struct ir *node)
{
	return node->kind == IR_INTEGER && !node->integer;
}

static bool saves_time(const struct ir *node)
{
	return node->kind == IR_ASSIGN && node->operands[0]->kind == IR_VARIABLE &&
	       is_timestamp(node->operands[1]);
}

static void find_saved_times(struct survey *survey, const struct ir *node)
{
	if (saves_time(node))
		survey->holds_time[node->operands[0]->variable->index] = true;
	for (size_t i = 0; i < node->operand_count; i++)
		find_saved_times(survey, node->operands[i]);
}

static int refuse(const struct survey *survey, const struct ir *node)
{
	struct diag *diag = survey->checker->diag;

	diag_error(diag, node->loc, NULL, "this value cannot be known: %s",
		   survey->checker->request->lacks[FACT_TIMESTAMP]);
	if (survey->at_entry || survey->at_return)
		diag_note(diag, NO_LOC,
			  "a function's duration can be: set self->t = timestamp at its fbt entry, "
			  "and take "
			  "timestamp - self->t at its return");
	return -1;
}

static enum use use_of_operand(const struct ir *node, size_t index, enum use use)
{
	switch (node->kind) {
	case IR_SEQUENCE:
		return index + 1 < node->operand_count ? AS_NOTHING : use;
	case IR_CHOICE:
		return !index ? AS_TRUTH : node->type->kind == TYPE_VOID ? AS_NOTHING : use;
	case IR_AND:
	case IR_OR:
		return AS_TRUTH;
	case IR_UNARY:
		return node->op == OP_NOT ? AS_TRUTH : AS_VALUE;
	case IR_BINARY:
		return node->op >= OP_EQUAL && is_zero(node->operands[!index]) ? AS_TRUTH
									       : AS_VALUE;
	default:
		return ir_bare(node) == node ? AS_VALUE : use;
	}
}

static int restrict_node(struct survey *survey, struct ir *node, enum use use);

static int restrict_operands(struct survey *survey, const struct ir *node, enum use use)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (restrict_node(survey, node->operands[i], use_of_operand(node, i, use)) < 0)
			return -1;
	return 0;
}

static int restrict_node(struct survey *survey, struct ir *node, enum use use)
{
	struct ir **operands = node->operands;

	if (node->kind == IR_BINARY && node->op == OP_SUBTRACT && survey->at_return &&
	    is_timestamp(operands[0]) && is_saved_time(survey, operands[1])) {
		node->kind = IR_FACT;
		node->fact = FACT_SINCE_ENTRY;
		node->operands++;
		node->operand_count = 1;
	}
	if (node->kind == IR_FACT && node->fact == FACT_SINCE_ENTRY)
		return restrict_node(survey, *node->operands, AS_TRUTH);
	if (node->kind == IR_ASSIGN && is_saved_time(survey, operands[0])) {
		bool is_allowed = is_zero(operands[1]) ||
				  (saves_time(node) && survey->at_entry && use == AS_NOTHING);

		return is_allowed ? restrict_operands(survey, operands[0], AS_VALUE)
				  : refuse(survey, operands[1]);
	}
	if (is_timestamp(node) || (is_saved_time(survey, node) && use == AS_VALUE))
		return refuse(survey, node);
	return restrict_operands(survey, node, use);
}

static int restrict_clause(struct survey *survey, const struct clause *clause)
{
	survey->at_entry = survey->at_return = true;
	vec_each(each, &survey->checker->program->probes) {
		const struct probe *probe = (*each)->probe;
		bool is_fbt = !strcmp(probe->provider, "fbt");

		if (!clause_is_on(clause, *each))
			continue;
		if (probe_tick_period(probe))
			return diag_error(survey->checker->diag, clause->loc, NULL,
					  "%s cannot fire: %s", probe->name,
					  survey->checker->request->lacks[FACT_TIMESTAMP]);
		survey->at_entry &= is_fbt && !strcmp(probe->name, "entry");
		survey->at_return &= is_fbt && !strcmp(probe->name, "return");
	}
	if (clause->predicate && restrict_node(survey, clause->predicate, AS_TRUTH) < 0)
		return -1;
	return restrict_node(survey, clause->body, AS_NOTHING);
}

int restrict_to_durations(struct checker *checker)
{
	const struct program *program = checker->program;
	struct survey survey = { checker, .holds_time = arena_array(checker->arena, bool,
								    program->variables.count) };

	vec_each(clause, &program->clauses)
		find_saved_times(&survey, (*clause)->body);
	vec_each(clause, &program->clauses)
		if (restrict_clause(&survey, *clause) < 0)
			return -1;
	return 0;
}
