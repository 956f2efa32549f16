#include "dcore/ir/program.h"

const struct enabled_probe *program_find_probe(const struct program *program, uint32_t id)
{
	vec_each(enabled, &program->probes)
		if ((*enabled)->probe->id == id)
			return *enabled;
	return NULL;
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
