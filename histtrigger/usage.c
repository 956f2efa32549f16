#include "histtrigger/usage.h"

#include "dcore/probe/builtin.h"

static void note_first(struct loc *first, struct loc loc)
{
	if (!is_needed(*first))
		*first = loc;
}

static void note_users(struct usage *usage, const struct clause *clause, const struct ir *node)
{
	clause_list *users =
		node->kind == IR_VARIABLE ? &usage->users[node->variable->index] : NULL;

	if (users && (!users->count || *vec_last(users) != clause))
		vec_push(users, clause);
	for (size_t i = 0; i < node->operand_count; i++)
		note_users(usage, clause, node->operands[i]);
}

static void note_early_uses(struct usage *usage, const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++) {
		const struct ir *operand = node->operands[i];

		note_early_uses(usage, operand);
		if (operand->kind != IR_AGGREGATION || node->action == ACTION_NORMALIZE ||
		    node->action == ACTION_DENORMALIZE)
			continue;
		note_first(&usage->early[operand->aggregation->index].read, node->loc);
		if (node->action != ACTION_PRINTA)
			note_first(&usage->early[operand->aggregation->index].reset, node->loc);
	}
}

static bool has_user(const clause_list *users, const struct clause *clause)
{
	vec_each(user, users)
		if (*user == clause)
			return true;
	return false;
}

static void note_shared_locals(struct usage *usage, const struct enabled_probe *probe)
{
	vec_each(variable, &usage->program->variables) {
		const struct clause *earlier = NULL;

		if ((*variable)->scope != SCOPE_CLAUSE)
			continue;
		vec_each(enabling, &probe->enablings) {
			if (!has_user(&usage->users[(*variable)->index], enabling->clause))
				continue;
			if (earlier)
				note_first(&usage->shared_locals[earlier->index],
					   enabling->clause->loc);
			earlier = enabling->clause;
		}
	}
}

static void note_enabling(struct usage *usage, const struct plan *plan, const struct probe *probe,
			  const struct clause *clause, bool *is_early)
{
	if (probe->id == PROBE_END)
		return;
	if (!is_early[clause->index])
		note_early_uses(usage, clause->body);
	is_early[clause->index] = true;
	if (probe_is_builtin(probe) && plan_needs(plan, clause)->exits)
		note_first(probe_tick_period(probe) ? &usage->exit_at_tick : &usage->exit_at_start,
			   clause->loc);
}

void usage_find(struct usage *usage, struct plan *plan)
{
	const struct program *program = plan->program;
	struct arena *arena = &plan->arena;
	bool *is_early = arena_array(arena, bool, program->clauses.count);

	*usage = (struct usage){
		program,
		arena_array(arena, struct early_use, program->aggregations.count),
		arena_array(arena, clause_list, program->variables.count),
		.shared_locals = arena_array(arena, struct loc, program->clauses.count),
	};
	vec_each(clause, &program->clauses) {
		if ((*clause)->predicate)
			note_users(usage, *clause, (*clause)->predicate);
		note_users(usage, *clause, (*clause)->body);
	}
	vec_each(probe, &program->probes) {
		if (!probe_is_builtin((*probe)->probe) && (*probe)->enablings.count > 1)
			note_shared_locals(usage, *probe);
		vec_each(enabling, &(*probe)->enablings)
			note_enabling(usage, plan, (*probe)->probe, enabling->clause, is_early);
	}
}

void usage_free(struct usage *usage)
{
	for (size_t i = 0; i < usage->program->variables.count; i++)
		vec_free(&usage->users[i]);
}
