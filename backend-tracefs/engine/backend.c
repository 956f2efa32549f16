#include "backend-tracefs/engine/backend.h"

#include "backend-tracefs/capture/buffers.h"
#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/engine/cgroup_filter.h"
#include "backend-tracefs/engine/host.h"
#include "backend-tracefs/kernel/d_names.h"
#include "backend-tracefs/process/cgroups.h"
#include "backend-tracefs/process/files/files.h"
#include "backend-tracefs/process/files/paths.h"
#include "backend-tracefs/process/files/socket_owners.h"
#include "backend-tracefs/process/machine.h"
#include "backend-tracefs/process/scheduling.h"
#include "backend-tracefs/providers/program/program_names.h"
#include "backend-tracefs/tracefs/confinement.h"
#include "dcore/probe/builtin.h"

void backend_add_model(struct backend *backend, struct model *model)
{
	vec_push(&backend->models, model);
	for (const enum fact *fact = model->facts; *fact != FACT_COUNT; fact++)
		backend->answerers[*fact] = model;
}

struct backend *backend_create(struct system *system, provider_maker *make_fbt)
{
	bool is_profile = has_samples(system);
	const struct {
		provider_maker *make;
		uint8_t buffers;
	} providers[] = {
		{ syscall_provider_create, FTRACE_BUFFERS },
		{ sdt_provider_create, FTRACE_BUFFERS },
		{ rawtp_provider_create, FTRACE_BUFFERS },
		{ make_fbt, FTRACE_BUFFERS },
		{ proc_provider_create, FTRACE_BUFFERS },
		{ sched_provider_create, FTRACE_BUFFERS },
		{ is_profile ? sample_provider_create : counter_provider_create,
		  is_profile ? FTRACE_BUFFERS : PERF_BUFFERS },
		{ io_provider_create, FTRACE_BUFFERS },
		{ fsinfo_provider_create, FTRACE_BUFFERS },
		{ ip_provider_create, FTRACE_BUFFERS },
		{ tcp_provider_create, FTRACE_BUFFERS },
		{ udp_provider_create, FTRACE_BUFFERS },
		{ mib_provider_create, FTRACE_BUFFERS },
		{ vminfo_provider_create, FTRACE_BUFFERS },
		{ sysinfo_provider_create, FTRACE_BUFFERS },
		{ lockstat_provider_create, FTRACE_BUFFERS },
		{ nfs_provider_create, FTRACE_BUFFERS },
		{ pid_provider_create, PERF_BUFFERS },
		{ usdt_provider_create, PERF_BUFFERS },
		{ plockstat_provider_create, PERF_BUFFERS },
		{ deferred_provider_create, PERF_BUFFERS },
	};
	struct backend *backend = xcalloc(1, sizeof(*backend));

	backend->system = system;
	host_init(backend);
	backend->context.system = backend->system;
	backend->context.tasks = tasks_create(backend->system);
	backend->host.names = &backend->context.tasks->names;
	backend_add_model(backend, &backend->context.tasks->model);
	backend_add_model(backend, scheduling_create(backend->context.tasks));
	backend_add_model(backend, cgroups_create(backend->context.tasks));
	backend->context.spaces = spaces_create(backend->context.tasks);
	backend_add_model(backend, spaces_model(backend->context.spaces));
	backend->context.mounts = mounts_create();
	backend_add_model(backend, mounts_model(backend->context.mounts));
	backend_add_model(backend, files_create(backend->context.tasks, backend->context.mounts));
	backend_add_model(backend, socket_owners_create(backend->context.tasks));
	backend_add_model(backend, machine_create());
	backend->context.programs = program_names_create(&backend->context);
	backend_add_model(backend, program_names_model(backend->context.programs));
	system->names.programs = program_names_finder(backend->context.programs);
	backend->builtin = vec_push(&backend->providers, builtin_provider_create());
	if (is_profile)
		builtin_provider_hide_ticks(backend->builtin);
	for (size_t i = 0; i < COUNT_OF(providers); i++) {
		struct kernel_provider *provider = providers[i].make(&backend->context);

		provider->buffers = providers[i].buffers;
		vec_push(&backend->kernel_providers, provider);
		vec_push(&backend->providers, &provider->provider);
	}
	return backend;
}

void backend_preview(struct backend *backend, const struct probe_description *description)
{
	vec_each(each, &backend->kernel_providers)
		if ((*each)->provider.preview)
			(*each)->provider.preview(&(*each)->provider, description);
}

int backend_match(struct backend *backend, const struct probe_description *description,
		  probe_list *matches, struct diag *diag)
{
	vec_each(each, &backend->kernel_providers)
		if ((*each)->provider.match(&(*each)->provider, description, matches, diag) < 0)
			return -1;
	return 0;
}

void backend_free(struct backend *backend)
{
	if (!backend)
		return;

	vec_each(provider, &backend->kernel_providers)
		(*provider)->free(*provider);
	vec_each(model, &backend->models)
		(*model)->free(*model);
	builtin_provider_free(backend->builtin);
	vec_free(&backend->kernel_providers);
	vec_free(&backend->providers);
	vec_free(&backend->models);
	diag_clear(&backend->context.unavailable);
	strbuf_free(&backend->context.warnings);
	strbuf_free(&backend->context.missed_events);
	system_free(backend->system);
	free(backend);
}

/* For each fact, its first use by BEGIN, END or a tick, and by a kernel probe. */
struct fact_uses {
	struct loc live[FACT_COUNT], traced[FACT_COUNT];
	struct loc live_memory;
	bool uses_thread_variables;
};

static void note_uses(struct fact_uses *uses, const struct clause_needs *needs, bool is_live)
{
	struct loc *first = is_live ? uses->live : uses->traced;

	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (!is_needed(first[fact]))
			first[fact] = needs->facts[fact];
	uses->uses_thread_variables |= !is_live && needs->uses_thread_variables;
	vec_each(read, &needs->reads)
		if (is_live && (*read)->is_of_kernel_state)
			uses->live_memory = (*read)->loc;
}

static void note_recorded_facts(const struct plan *plan, struct loc *first, struct loc loc)
{
	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if ((plan->recorded_facts & FACT_BIT(fact)) && !is_needed(first[fact]))
			first[fact] = loc;
}

static void find_uses(const struct backend *backend, const struct plan *plan,
		      struct fact_uses *uses)
{
	bool traces = false;

	vec_each(probe, &plan->program->probes)
		traces |= !probe_is_builtin((*probe)->probe);
	vec_each(probe, &plan->program->probes) {
		/* ERROR runs in the context of whatever probe went wrong. */
		bool is_live = probe_is_builtin((*probe)->probe) &&
			       !(traces && (*probe)->probe->id == PROBE_ERROR);

		if (backend_has_saved(backend, (*probe)->probe))
			continue;
		note_recorded_facts(plan, is_live ? uses->live : uses->traced, probe_loc(*probe));
		vec_each(enabling, &(*probe)->enablings)
			if (!enabling->kernel_sees_all)
				note_uses(uses, plan_needs(plan, enabling->clause), is_live);
	}
}

/* Puts the place of a use on an error that has none. */
static int blame(struct diag *diag, struct loc loc, const struct diag *cause)
{
	const char *reason = strbuf_text(&cause->text);

	return diag_error(diag, loc, NULL, "this value cannot be known: %.*s",
			  (int)strcspn(reason, "\n"), reason);
}

/* Models read /proc; and perf gives the id 0 to every thread outside the tracer's namespace. */
static int check_ids(const struct backend *backend, enum fact fact, bool is_live_only,
		     struct diag *diag)
{
	if (system_lacks(backend->system, FEATURE_PROCFS))
		return 0;
	if (fact == FACT_TID && !is_live_only)
		return check_kernel_process_ids(diag);
	return backend->answerers[fact] ? check_own_procfs(diag) : 0;
}

static int plan_facts(struct backend *backend, struct plan *plan, struct diag *diag)
{
	struct fact_uses uses = { 0 };
	DIAG(cause);

	find_uses(backend, plan, &uses);
	for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
		struct model *model = backend->answerers[fact];
		bool is_live_only = !is_needed(uses.traced[fact]);
		struct loc loc = is_live_only ? uses.live[fact] : uses.traced[fact];

		if (!is_needed(loc))
			continue;
		/* The compiler has left only uses of the time that keep a stand-in hidden. */
		if (backend->host.lacks[fact] && fact != FACT_TIMESTAMP)
			return diag_error(diag, loc, NULL, "this value cannot be known: %s",
					  backend->host.lacks[fact]);
		if (check_ids(backend, fact, is_live_only, &cause) < 0 ||
		    (model ? model->require(model, plan, fact, is_live_only, &cause)
			   : host_require(backend, fact, &cause)) < 0)
			return blame(diag, loc, &cause);
	}
	if (is_needed(uses.live_memory) && !system_memory(backend->system, &cause))
		return blame(diag, uses.live_memory, &cause);
	/* A thread's variables must go with it, since its id will be used again. */
	return uses.uses_thread_variables ? tasks_follow(backend->context.tasks, plan, 0, diag) : 0;
}

static bool reads_per_cpu_symbol(struct system *system, const struct memory_read *read)
{
	const struct origin *address = &read->address;

	while (address->kind == ORIGIN_SUM && address->sum->is_in_array)
		address = &address->sum->base;
	return read->space == SPACE_KERNEL && address->kind == ORIGIN_CONSTANT &&
	       is_per_cpu_address(system, address->offset);
}

/* Some kernels keep the variables' first values there, which would pass for a CPU's. */
static int check_per_cpu_reads(const struct plan *plan, struct diag *diag)
{
	for (size_t i = 0; i < plan->needs->count && plan->system->names_per_cpu_variable; i++) {
		vec_each(read, &plan->needs->clauses[i].reads) {
			if (!reads_per_cpu_symbol(plan->system, *read))
				continue;
			diag_error(diag, (*read)->loc, NULL,
				   "this is a per-CPU variable, which has no one address");
			diag_note(diag, NO_LOC,
				  "this CPU's is at (uintptr_t)&`NAME + `__per_cpu_offset[cpu]");
			return -1;
		}
	}
	return 0;
}

static int plan_provider(struct kernel_provider *provider, struct plan *plan, struct diag *diag)
{
	VEC(const struct enabled_probe *) own = { 0 };

	vec_each(probe, &plan->program->probes)
		if ((*probe)->probe->owner == &provider->provider)
			vec_push(&own, *probe);
	vec_each(probe, &own)
		plan->probe_buffers[(*probe)->index] = provider->buffers;

	int result = own.count ? provider->plan(provider, plan, own.items, own.count, diag) : 0;

	vec_free(&own);
	return result;
}

static int check_cpu_option(const struct backend *backend, struct diag *diag)
{
	struct system *system = backend->system;
	int64_t cpu = system->options->cpu;

	if (cpu < 0 || system->ops->has_cpu(system, cpu))
		return 0;
	return diag_fail(diag, "option cpu: the %s has no CPU %lld", system->noun, (long long)cpu);
}

int backend_limit(struct backend *backend, struct plan *plan, struct diag *diag)
{
	plan->follows_children = backend->context.follows_children;
	return backend->context.cgroup ? cgroup_filter_plan(backend, plan, diag) : 0;
}

static int check_following(const struct plan *plan, struct diag *diag)
{
	if (!plan->follows_children || plan->families.count)
		return 0;
	diag_fail(diag, "--follow is for the pid and USDT probes of a process, and there are none");
	diag_note(diag, NO_LOC, "other probes fire in every process: test progenyof($target)");
	return -1;
}

int backend_plan(struct backend *backend, struct plan *plan, struct diag *diag)
{
	plan->spaces = spaces_for_stacks(backend->context.spaces);
	plan->variables = program_names_variables(backend->context.programs);
	plan->paths = path_reader_create(plan, backend->context.mounts);
	if (check_cpu_option(backend, diag) < 0 || check_per_cpu_reads(plan, diag) < 0 ||
	    plan_facts(backend, plan, diag) < 0)
		return -1;
	vec_each(provider, &backend->kernel_providers)
		if (plan_provider(*provider, plan, diag) < 0)
			return -1;
	if (check_following(plan, diag) < 0 || define_taps(plan, diag) < 0)
		return -1;
	plan_finish_instances(plan);
	return plan_check_buffers(plan, diag);
}

void backend_seed(struct backend *backend, struct run *run)
{
	backend->run = run;
	vec_each(model, &backend->models) {
		(*model)->run = run;
		if ((*model)->seed)
			(*model)->seed(*model);
	}
}
