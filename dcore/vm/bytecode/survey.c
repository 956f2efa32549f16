#include "dcore/vm/bytecode/survey.h"

#include <string.h>
#include <sys/param.h>

struct surveyor {
	struct survey survey;
	const struct options *options;
	VEC(const struct ir *) text_assignments;
};

uint64_t stack_frame_limit(const struct type *type, const struct options *options)
{
	if (type->length)
		return type->length;
	return type->kind == TYPE_USTACK ? options->ustackframes : options->stackframes;
}

static bool only_rearranges_text(enum subroutine subroutine)
{
	switch (subroutine) {
	case SUBR_BASENAME:
	case SUBR_DIRNAME:
	case SUBR_LLTOSTR:
	case SUBR_STRJOIN:
	case SUBR_SUBSTR:
	case SUBR_TOLOWER:
	case SUBR_TOUPPER:
		return true;
	default:
		return false;
	}
}

static bool has_own_text_operands(const struct survey *survey, const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (node->operands[i]->type->kind == TYPE_STRING &&
		    !survey_is_own(survey, node->operands[i]))
			return false;
	return true;
}

bool survey_is_own(const struct survey *survey, const struct ir *node)
{
	switch (node->kind) {
	case IR_INTEGER:
	case IR_STRING:
		return true;
	case IR_VARIABLE:
		return node->type->kind == TYPE_STRING && !survey->is_traced[node->variable->index];
	case IR_CHOICE:
		return survey_is_own(survey, node->operands[1]) &&
		       survey_is_own(survey, node->operands[2]);
	case IR_SUBROUTINE:
		return only_rearranges_text(node->subroutine) &&
		       has_own_text_operands(survey, node);
	default:
		return false;
	}
}

/* Anything may be written through such a pointer. */
static bool points_into_text(const struct ir *node)
{
	return node->kind == IR_CONVERT && node->operands[0]->type->kind == TYPE_STRING &&
	       type_is_scalar(node->type);
}

static void visit(struct surveyor *surveyor, const struct ir *node)
{
	struct survey *survey = &surveyor->survey;

	if (points_into_text(node) && node->operands[0]->kind == IR_VARIABLE)
		survey->is_traced[node->operands[0]->variable->index] = true;
	if (node->kind == IR_STACK)
		survey->deepest_stack = MAX(survey->deepest_stack,
					    stack_frame_limit(node->type, surveyor->options));
	if (node->kind == IR_ASSIGN && node->operands[0]->kind == IR_VARIABLE &&
	    node->operands[0]->type->kind == TYPE_STRING)
		vec_push(&surveyor->text_assignments, node);
	for (size_t i = 0; i < node->operand_count; i++)
		visit(surveyor, node->operands[i]);
}

/* Returns whether it found any more variables that traced text can reach. */
static bool spread_traced_text(struct surveyor *surveyor)
{
	bool has_spread = false;

	vec_each(assignment, &surveyor->text_assignments) {
		struct ir **sides = (*assignment)->operands;
		bool *is_traced = &surveyor->survey.is_traced[sides[0]->variable->index];

		if (!*is_traced && !survey_is_own(&surveyor->survey, sides[1]))
			*is_traced = has_spread = true;
	}
	return has_spread;
}

static size_t longest_part(const struct probe *probe)
{
	return MAX(MAX(strlen(probe->provider), strlen(probe->module)),
		   MAX(strlen(probe->function), strlen(probe->name)));
}

struct survey survey_program(struct arena *arena, const struct program *program)
{
	struct surveyor surveyor = { .options = program->options };
	struct survey *survey = &surveyor.survey;

	survey->is_traced = arena_array(arena, bool, program->variables.count);
	vec_each(clause, &program->clauses) {
		if ((*clause)->predicate)
			visit(&surveyor, (*clause)->predicate);
		visit(&surveyor, (*clause)->body);
	}
	while (spread_traced_text(&surveyor))
		;
	vec_free(&surveyor.text_assignments);
	vec_each(enabled, &program->probes)
		survey->longest_probe_part =
			(*enabled)->probe->id == PROBE_DEFERRED
				? SIZE_MAX
				: MAX(survey->longest_probe_part, longest_part((*enabled)->probe));
	return *survey;
}
