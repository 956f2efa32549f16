#include "backend-tracefs/capture/program_pointers.h"

static bool is_only_in_programs(struct plan *plan, const struct clause *clause)
{
	binding_list bindings = { 0 };
	bool is_in_program = true;
	DIAG(ignored);

	vec_each(probe, &plan->program->probes) {
		bindings.count = 0;
		if (is_in_program && clause_is_on(clause, *probe))
			plan_probe_bindings(plan, *probe, &bindings, &ignored);
		vec_each(binding, &bindings)
			is_in_program &= binding->site.kind == SITE_PROGRAM;
	}
	vec_free(&bindings);
	return is_in_program;
}

static struct origin origin_in_program(struct plan *plan, const struct enabled_probe *probe,
				       struct origin origin)
{
	if (origin.kind == ORIGIN_READ) {
		struct memory_read read = read_in_program(plan, probe, origin.read);

		origin.read = arena_copy(&plan->arena, &read, sizeof(read));
	} else if (origin.kind == ORIGIN_SUM) {
		struct sum sum = *origin.sum;

		sum.base = origin_in_program(plan, probe, sum.base);
		sum.index.origin = origin_in_program(plan, probe, sum.index.origin);
		origin.sum = arena_copy(&plan->arena, &sum, sizeof(sum));
	}
	return origin;
}

struct memory_read read_in_program(struct plan *plan, const struct enabled_probe *probe,
				   const struct memory_read *read)
{
	const struct origin *start = origin_start(&read->address);
	struct memory_read moved = *read;

	moved.address = origin_in_program(plan, probe, read->address);
	if (read->space == SPACE_KERNEL && start->kind == ORIGIN_ARGUMENT &&
	    (clause_is_on(start->clause, probe) || is_only_in_programs(plan, start->clause)))
		moved.space = SPACE_USER;
	return moved;
}
