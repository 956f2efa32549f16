/* sources.c - the places in the kernel where a clause's probes fire. */
#include "backend-tracefs/providers/syscall/routes.h"
#include "histtrigger/lower/job.h"

static bool refuse(struct job *job, const char *reason, const char *advice)
{
	return obstruct(&job->obstacle, job->clause->loc, reason, advice);
}

static struct hit_source *add_source(struct job *job, struct plan *plan,
				     const struct binding *binding, const struct probe *probe)
{
	return vec_push(&job->sites,
			(struct site_job){ .source = source_create(plan, binding, probe) })
		.source;
}

bool job_may_have_sources(struct job *job)
{
	vec_each(each, &job->probes)
		if (!CONTAINER_OF((*each)->probe->owner, struct kernel_provider, provider)->bind)
			return refuse(job,
				      "its firings come from perf or are put together in dtracefs, "
				      "where no trigger sees them",
				      NULL);
	return true;
}

static bool add_bound_sources(struct job *job, struct plan *plan, const struct probe *probe)
{
	binding_list bindings = { 0 };

	probe_bindings(probe, &bindings);
	if (!bindings.count)
		refuse(job, "no kernel event stands behind the probe", NULL);
	vec_each(binding, &bindings) {
		if (binding->is_whole && binding->site.kind <= SITE_RETURN)
			add_source(job, plan, binding, probe);
		else
			refuse(job, "the probe's firings are made in user space",
			       "use an sdt probe on the tracepoint itself");
	}
	vec_free(&bindings);
	return !job->obstacle.reason;
}

static bool reads_outcome(const struct plan *plan, const struct clause *clause,
			  const struct probe *probe)
{
	const struct clause_needs *needs = plan_needs(plan, clause);

	return probe_is_syscall(probe) && syscall_probe_of(probe)->direction == RETURN &&
	       (needs->slots || is_needed(needs->facts[FACT_ERRNO]));
}

static void add_own_source(struct job *job, struct plan *plan, const struct probe *probe,
			   const struct call *call)
{
	struct binding binding;

	syscall_bind_call(plan->system, call, syscall_probe_of(probe)->direction, &binding);

	struct hit_source *source = add_source(job, plan, &binding, probe);

	if (reads_outcome(plan, job->clause, probe))
		source_split_outcomes(source);
}

static bool is_syscall_in(const struct probe *probe, enum direction direction)
{
	return probe_is_syscall(probe) && syscall_probe_of(probe)->direction == direction;
}

static void name_unnumbered(const struct probe **by_number, const struct probe *unknown,
			    enum abi abi)
{
	bool has_name[SYSCALL_NUMBERS + 1] = { 0 };

	syscall_named_numbers(syscall_provider_of(unknown), abi, has_name);
	for (int number = 0; number < SYSCALL_NUMBERS; number++)
		if (!has_name[number])
			by_number[number] = unknown;
}

static void add_numbered_variant(struct job *job, struct hit_source *source, enum abi abi,
				 const struct condition *when)
{
	struct arena *arena = &source->plan->arena;
	const struct probe **by_number =
		arena_array(arena, const struct probe *, SYSCALL_NUMBERS + 1);
	const struct probe *model = source->variants[0].probe;
	struct variant *variant = &source->variants[source->variant_count++];
	struct operand number = operand_of(source->number);

	vec_each(each, &job->probes) {
		const struct probe *probe = (*each)->probe;

		if (!is_syscall_in(probe, syscall_probe_of(model)->direction))
			continue;
		vec_each(call, &syscall_probe_of(probe)->function->calls)
			if (call->numbers[abi] != NO_NUMBER)
				by_number[call->numbers[abi]] = probe;
	}
	*variant = (struct variant){ .probe = model, .by_number = by_number };
	if (by_number[OTHER_NUMBERS]) {
		name_unnumbered(by_number, by_number[OTHER_NUMBERS], abi);
		when = condition_and(
			arena, when,
			condition_not(arena, condition_between(arena, &number, -1, -1)));
	}
	variant->when = condition_and(arena, when, variant_numbers(source, variant, NULL));
}

/* The raw event counts 32-bit calls under 64-bit names. A kprobe counts them under both. */
static void add_compat_source(struct job *job, struct plan *plan, const struct probe *model)
{
	struct binding binding = { .site = site_resolve(
					   plan->system,
					   ENTRY_OF(system_arch(plan->system)->compat_dispatch)) };
	struct hit_source *source = add_source(job, plan, &binding, model);

	source->number = source_input(
		source, (struct input){ INPUT_FETCH, "id", system_arch(plan->system)->compat_number,
					4, .is_signed = true });
	source->variant_count = 0;
	add_numbered_variant(job, source, ABI_NATIVE, condition_constant(true));
	source->variants[0].takes_away = true;
	add_numbered_variant(job, source, ABI_COMPAT, condition_constant(true));
}

static bool aggregates_only_counts(const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (!aggregates_only_counts(node->operands[i]))
			return false;
	return node->kind != IR_AGGREGATE || node->aggregation->function == AGG_COUNT;
}

struct compat_need {
	const struct job *job;
	enum direction direction;
};

static const char *subtraction_obstacle(struct plan *plan, const void *opaque)
{
	const struct compat_need *need = opaque;
	const struct job *job = need->job;
	const struct loc *facts = plan_needs(plan, job->clause)->facts;

	if (need->direction != ENTRY || job->role != ROLE_COUNTS || !job->aggregates ||
	    !aggregates_only_counts(job->clause->body))
		return "only counts of entries can be subtracted";
	if (is_needed(facts[FACT_PID]) || is_needed(facts[FACT_EXECNAME]))
		return "the clause has an eprobe for pid or execname anyway";
	return syscall_dispatcher_obstacle(plan->system, ENTRY);
}

static const char *status_obstacle(UNUSED struct plan *plan, UNUSED const void *need)
{
	return NULL;
}

/* How the calls of 32-bit processes are told apart on the event that all calls pass. */
static bool subtracts_compat_calls(const struct job *job, struct plan *plan,
				   enum direction direction)
{
	static const struct route routes[] = {
		{ "counting them again where they are dispatched", subtraction_obstacle },
		{ "the thread's status, read by an eprobe", status_obstacle },
	};
	static const struct route_list list = { "32-bit calls in a hist", routes,
						COUNT_OF(routes) };

	return route_choose(plan, &list, &(struct compat_need){ job, direction }) == 0;
}

static void add_raw_sources(struct job *job, struct plan *plan, const struct probe *model)
{
	enum direction direction = syscall_probe_of(model)->direction;
	const struct event_format *event = syscall_raw_event(plan->system, direction);
	struct binding binding = { .site = TRACEPOINT(event->system, event->name) };
	const struct arch *arch = system_arch(plan->system);
	bool has_compat = system_has(plan->system, FEATURE_COMPAT);

	if (direction == RETURN)
		binding.sources[0] = binding.sources[1] = syscall_result;

	struct hit_source *source = add_source(job, plan, &binding, model);

	source->number = source_field(source, "id");
	source->variant_count = 0;
	if (!has_compat || subtracts_compat_calls(job, plan, direction)) {
		add_numbered_variant(job, source, ABI_NATIVE, condition_constant(true));
		if (has_compat)
			add_compat_source(job, plan, model);
	} else {
		struct operand status =
			operand_of(source_task_member(source, "status", arch->compat_status));
		const struct condition *is_compat =
			condition_any_bit(&plan->arena, &status, arch->compat_status_bit);

		add_numbered_variant(job, source, ABI_NATIVE,
				     condition_not(&plan->arena, is_compat));
		add_numbered_variant(job, source, ABI_COMPAT, is_compat);
	}
	if (reads_outcome(plan, job->clause, model))
		source_split_outcomes(source);
}

static bool add_shared_source(struct job *job, struct plan *plan, const struct probe *model)
{
	if (syscall_probe_of(model)->direction == RETURN &&
	    system_has(plan->system, FEATURE_COMPAT) &&
	    system_arch(plan->system)->exec_keeps_number)
		return refuse(job,
			      "on this processor only the VM can name the return of an exec into a "
			      "32-bit program",
			      "name fewer calls");
	add_raw_sources(job, plan, model);
	return true;
}

/* Returns how many of the job's probes are in that direction. */
static size_t survey_calls(struct job *job, enum direction direction)
{
	size_t count = 0;

	vec_each(each, &job->probes) {
		if (!is_syscall_in((*each)->probe, direction))
			continue;
		count++;
		vec_each(call, &syscall_probe_of((*each)->probe)->function->calls)
			if (call->condition != ALWAYS)
				refuse(job, "the classic view tells fork from clone in the VM",
				       "add -x syscallnames=linux");
	}
	return count;
}

/* The VM gets the calls on any other route than their own event, and those of 32-bit processes. */
static bool add_syscall_sources(struct job *job, struct plan *plan, enum direction direction)
{
	struct call_need need = { .direction = direction,
				  .probe_count = survey_calls(job, direction) };

	if (direction == ENTRY && plan_needs(plan, job->clause)->slots)
		need.beyond_raw = "a hist cannot name an element of its array of arguments";
	vec_each(each, &job->probes) {
		const struct probe *probe = (*each)->probe;

		if (job->obstacle.reason || !is_syscall_in(probe, direction))
			continue;
		vec_each(call, &syscall_probe_of(probe)->function->calls) {
			need.call = call;

			int route = syscall_route(plan, ABI_NATIVE, &need);

			if (route == BY_SHARED_EVENT)
				return add_shared_source(job, plan, probe);
			if (direction == RETURN && syscall_returns_for_exec(plan->system, call))
				return refuse(job,
					      "on this processor only the VM can tell the return "
					      "of listxattr from that of a 32-bit program's exec",
					      NULL);
			job->may_miss = true;
			if (route == BY_OWN_EVENT)
				add_own_source(job, plan, probe, call);
		}
	}
	return !job->obstacle.reason;
}

static bool has_raw_source(const struct job *job)
{
	vec_each(at, &job->sites)
		if (at->source->number)
			return true;
	return false;
}

void job_find_sources(struct job *job, struct plan *plan)
{
	int64_t kprobes = 0;

	vec_each(each, &job->probes)
		if (!probe_is_syscall((*each)->probe) &&
		    !add_bound_sources(job, plan, (*each)->probe))
			return;
	vec_each(at, &job->sites)
		kprobes += at->source->binding.site.kind != SITE_TRACEPOINT;
	if (kprobes > plan->program->options->maxkprobes)
		refuse(job, "it would need a kprobe on too many functions", "raise -x maxkprobes");
	else if (add_syscall_sources(job, plan, ENTRY) && add_syscall_sources(job, plan, RETURN) &&
		 job->may_miss && has_raw_source(job))
		refuse(job, "its entry and return probes need different kinds of event",
		       "give each a clause of its own");
}
