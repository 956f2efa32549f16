#include "dcore/vm/bytecode/prepass.h"

#include <string.h>
#include <sys/param.h>

struct walk {
	struct prepass prepass;
	const struct options *options;
	VEC(const struct ir *) text_assignments;
};

uint64_t stack_frame_limit(const struct type *type, const struct options *options)
{
	if (type->length)
		return type->length;
	/* One more, for FRAME_CUT. */
	return (type->kind == TYPE_USTACK ? options->ustackframes : options->stackframes) + 1;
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

static bool has_own_text_operands(const struct prepass *prepass, const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (node->operands[i]->type->kind == TYPE_STRING &&
		    !prepass_is_script_text(prepass, node->operands[i]))
			return false;
	return true;
}

bool prepass_is_script_text(const struct prepass *prepass, const struct ir *node)
{
	switch (node->kind) {
	case IR_INTEGER:
	case IR_STRING:
		return true;
	case IR_VARIABLE:
		return node->type->kind == TYPE_STRING &&
		       !prepass->is_traced[node->variable->index];
	case IR_CHOICE:
		return prepass_is_script_text(prepass, node->operands[1]) &&
		       prepass_is_script_text(prepass, node->operands[2]);
	case IR_SUBROUTINE:
		return only_rearranges_text(node->subroutine) &&
		       has_own_text_operands(prepass, node);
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

static void visit(struct walk *walk, const struct ir *node)
{
	struct prepass *prepass = &walk->prepass;

	if (points_into_text(node) && node->operands[0]->kind == IR_VARIABLE)
		prepass->is_traced[node->operands[0]->variable->index] = true;
	if (node->kind == IR_STACK)
		prepass->deepest_stack =
			MAX(prepass->deepest_stack, stack_frame_limit(node->type, walk->options));
	if (node->kind == IR_ASSIGN && node->operands[0]->kind == IR_VARIABLE &&
	    node->operands[0]->type->kind == TYPE_STRING)
		vec_push(&walk->text_assignments, node);
	for (size_t i = 0; i < node->operand_count; i++)
		visit(walk, node->operands[i]);
}

/* Returns whether it found any more variables that traced text can reach. */
static bool spread_traced_text(struct walk *walk)
{
	bool has_spread = false;

	vec_each(assignment, &walk->text_assignments) {
		struct ir **sides = (*assignment)->operands;
		bool *is_traced = &walk->prepass.is_traced[sides[0]->variable->index];

		if (!*is_traced && !prepass_is_script_text(&walk->prepass, sides[1]))
			*is_traced = has_spread = true;
	}
	return has_spread;
}

static size_t longest_part(const struct probe *probe)
{
	return MAX(MAX(strlen(probe->provider), strlen(probe->module)),
		   MAX(strlen(probe->function), strlen(probe->name)));
}

struct prepass prepass_run(struct arena *arena, const struct program *program)
{
	struct walk walk = { .options = program->options };
	struct prepass *prepass = &walk.prepass;

	prepass->is_traced = arena_array(arena, bool, program->variables.count);
	vec_each(clause, &program->clauses) {
		if ((*clause)->predicate)
			visit(&walk, (*clause)->predicate);
		visit(&walk, (*clause)->body);
	}
	while (spread_traced_text(&walk))
		;
	vec_free(&walk.text_assignments);
	vec_each(enabled, &program->probes)
		prepass->longest_probe_part =
			(*enabled)->probe->id == PROBE_DEFERRED
				? SIZE_MAX
				: MAX(prepass->longest_probe_part, longest_part((*enabled)->probe));
	return *prepass;
}
