#include "backend-tracefs/engine/sampled_ticks.h"

#include "dcore/probe/builtin.h"

enum {
	PROGRAM_COUNTER_SLOTS = 1 << 0 | 1 << 1
};

static bool asks_what_was_running(const struct clause_needs *needs)
{
	return is_needed(needs->stack) || is_needed(needs->ustack) ||
	       (needs->slots & PROGRAM_COUNTER_SLOTS);
}

/* A sample has none. */
static bool reads_memory(const struct clause_needs *needs)
{
	vec_each(read, &needs->reads)
		if ((*read)->is_of_kernel_state || (*read)->space == SPACE_USER)
			return true;
	return is_needed(needs->facts[FACT_CURTHREAD]) || is_needed(needs->unknown_address);
}

static bool any_clause(const struct plan *plan, const struct enabled_probe *probe,
		       bool (*test)(const struct clause_needs *needs))
{
	vec_each(enabling, &probe->enablings)
		if (test(plan_needs(plan, enabling->clause)))
			return true;
	return false;
}

/* Returns why it cannot, or NULL. */
static const char *sample_tick(struct driver *driver, const struct plan *plan,
			       struct enabled_probe *tick)
{
	if (any_clause(plan, tick, reads_memory))
		return "it reads memory, which a sample lacks";
	if (driver->backend->context.cgroup)
		return "under --cgroup it would fire only while a member runs";

	const struct probe *sampled =
		driver->find_sampled_tick
			? driver->find_sampled_tick(driver, tick->probe)
			: counters_sample_tick(&driver->backend->context, tick->probe);

	if (!sampled)
		return system_has(plan->system, FEATURE_PROCFS)
			       ? "sampling needs root, tracefs and perf events"
			       : "the recording has no samples of it";
	tick->probe = sampled;
	return NULL;
}

void sample_ticks(struct driver *driver, struct plan *plan)
{
	vec_each(each, &plan->program->probes) {
		if (!probe_tick_period((*each)->probe) ||
		    !any_clause(plan, *each, asks_what_was_running))
			continue;

		const char *obstacle = sample_tick(driver, plan, *each);

		if (obstacle)
			provider_warn(&driver->backend->context,
				      "%s interrupts nothing, so its stacks are empty and its "
				      "arguments 0: %s",
				      (*each)->probe->name, obstacle);
	}
}
