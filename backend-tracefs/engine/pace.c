#include "backend-tracefs/engine/pace.h"

#include <string.h>

#include "dcore/probe/builtin.h"

/* Others may be looked up in /proc, where a process is gone once it has ended. */
static bool fact_can_wait(enum fact fact)
{
	return fact == FACT_TIMESTAMP || fact == FACT_CPU || fact == FACT_TID || fact == FACT_PID ||
	       fact == FACT_EXECNAME;
}

static bool clause_can_wait(const struct plan *plan, const struct clause *clause)
{
	const struct clause_needs *needs = plan_needs(plan, clause);

	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (is_needed(needs->facts[fact]) && !fact_can_wait(fact))
			return false;
	return clause->body->operand_count && !ir_contains(clause->body, IR_ACTION) &&
	       !is_needed(needs->ustack);
}

bool is_silent_profile(const struct plan *plan)
{
	vec_each(probe, &plan->program->probes) {
		if (probe_is_builtin((*probe)->probe))
			continue;
		if (strcmp((*probe)->probe->provider, "profile") != 0)
			return false;
		vec_each(enabling, &(*probe)->enablings)
			if (!clause_can_wait(plan, enabling->clause))
				return false;
	}
	return !plan->viewer_tid;
}
