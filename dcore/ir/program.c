#include "dcore/ir/program.h"

const struct enabled_probe *program_find_probe(const struct program *program, uint32_t id)
{
	vec_each(enabled, &program->probes)
		if ((*enabled)->probe->id == id)
			return *enabled;
	return NULL;
}

bool clause_is_on(const struct clause *clause, const struct enabled_probe *probe)
{
	vec_each(enabling, &probe->enablings)
		if (enabling->clause == clause)
			return true;
	return false;
}

void enabled_probe_add(struct enabled_probe *probe, struct enabling added)
{
	if (clause_is_on(added.clause, probe))
		return;
	vec_push(&probe->enablings, added);
	for (struct enabling *at = vec_last(&probe->enablings);
	     at > probe->enablings.items && at[-1].epid > added.epid; at--) {
		at[0] = at[-1];
		at[-1] = added;
	}
}

void program_free(struct program *program)
{
	if (!program)
		return;
	vec_each(enabled, &program->probes)
		vec_free(&(*enabled)->enablings);
	vec_free(&program->clauses);
	vec_free(&program->probes);
	vec_free(&program->variables);
	vec_free(&program->aggregations);
	arena_free(&program->arena);
	free(program);
}
