#include "backend-tracefs/engine/cgroup_filter.h"

#include "backend-tracefs/process/cgroups.h"

/* Probes that fire in whichever thread happens to be running. */
static const struct {
	const char *provider, *module, *name;
} ownerless[] = {
	{ "ip", "", "" },
	{ "tcp", "", "" },
	{ "udp", "", "" },
	{ "mib", "", "" },
	{ "sdt", "power", "" },
	{ "sdt", "ftrace", "hwlat" },
	{ "sdt", "block", "*_complete" },
	{ "rawtp", "power", "" },
	{ "rawtp", "block", "*_complete" },
	/* As sdt probes, these have the id of the thread that they are about. */
	{ "rawtp", "sched", "sched_wak*" },
	{ "rawtp", "sched", "sched_migrate_task" },
};

static int check_probe(const struct enabled_probe *enabled, struct diag *diag)
{
	const struct probe *probe = enabled->probe;

	for (size_t i = 0; i < COUNT_OF(ownerless); i++)
		if (!strcmp(ownerless[i].provider, probe->provider) &&
		    probe_part_matches(ownerless[i].module, probe->module) &&
		    probe_part_matches(ownerless[i].name, probe->name))
			return diag_error(
				diag, probe_loc(enabled), NULL,
				"--cgroup cannot limit %s:%s:%s:%s, which is not the work "
				"of the thread that it fires in",
				probe->provider, probe->module, probe->function, probe->name);
	return 0;
}

static bool chooses_for_itself(const struct plan *plan)
{
	vec_each(probe, &plan->program->probes) {
		vec_each(enabling, &(*probe)->enablings) {
			const struct loc *facts = plan_needs(plan, enabling->clause)->facts;

			if (is_needed(facts[FACT_TASK_IS_CHOSEN]) ||
			    is_needed(facts[FACT_CGROUP_IS_CHOSEN]))
				return true;
		}
	}
	return false;
}

static bool admits(void *context, struct run *run, uint64_t time, int32_t tid)
{
	struct host *host = context;
	const struct firing firing = { .timestamp = time };
	union scalar_or_text is_chosen;
	const char *doubt = host->fact(host, &firing, FACT_TASK_IS_CHOSEN, tid, &is_chosen);

	if (!doubt)
		return is_chosen.integer;
	run_count_drops(run, doubt, 1);
	run_lose_firing(run, ALL_BUFFERS);
	return false;
}

int cgroup_filter_plan(struct backend *backend, struct plan *plan, struct diag *diag)
{
	struct model *cgroups = backend->answerers[FACT_TASK_IS_CHOSEN];
	struct thread_filter filter = { admits, &backend->host };

	if (cgroups_choose(cgroups, backend->context.cgroup, diag) < 0)
		return -1;
	if (chooses_for_itself(plan))
		return 0;
	vec_each(probe, &plan->program->probes)
		if (check_probe(*probe, diag) < 0)
			return -1;
	plan->thread_filter = arena_copy(&plan->arena, &filter, sizeof(filter));
	return cgroups->require(cgroups, plan, FACT_TASK_IS_CHOSEN, false, diag);
}
