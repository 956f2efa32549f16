#include "histtrigger/pushdown.h"

#include "dcore/probe/builtin.h"
#include "histtrigger/cost.h"
#include "histtrigger/filter.h"
#include "histtrigger/lower/chain.h"
#include "histtrigger/lower/triggers.h"
#include "histtrigger/read/reader.h"
#include "histtrigger/translate/ir_shape.h"
#include "histtrigger/usage.h"

#define TRY_REQUIRE "-x pushdown=require takes the kernel all the same"
#define ALLOW_EDGE "-x pushdown=require allows an edge that is late by the time of a read"
#define STOP_BY_TRIGGER                                                                         \
	"-x pushdown=require can stop it at a probe that counts nothing, if a filter can test " \
	"the predicate and the clause surely exits"

#define each_job(job, pushdown)                     \
	for (struct job * (job) = (pushdown)->jobs; \
	     (job) < (pushdown)->jobs + (pushdown)->job_count; (job)++)

static const struct options *options_of(const struct pushdown *pushdown)
{
	return pushdown->plan->program->options;
}

static bool is_required(const struct pushdown *pushdown)
{
	return options_of(pushdown)->pushdown == PUSHDOWN_REQUIRE;
}

static bool keep_in_vm(struct job *job, struct loc loc, const char *reason, const char *advice)
{
	return obstruct(&job->obstacle, loc.file ? loc : job->clause->loc, reason, advice);
}

static void make_jobs(struct pushdown *pushdown)
{
	const struct program *program = pushdown->plan->program;

	pushdown->job_count = program->clauses.count;
	pushdown->jobs = arena_array(&pushdown->plan->arena, struct job, pushdown->job_count);
	vec_each(probe, &program->probes) {
		vec_each(enabling, &(*probe)->enablings) {
			struct job *job = &pushdown->jobs[enabling->clause->index];

			if (probe_is_builtin((*probe)->probe))
				job->is_on_builtin = true;
			else
				vec_push(&job->probes, *probe);
		}
	}
	each_job(job, pushdown) {
		job->clause = program->clauses.items[job - pushdown->jobs];
		job_classify(job, plan_needs(pushdown->plan, job->clause));
	}
}

static const char *general_obstacle(const struct pushdown *pushdown)
{
	struct system *system = pushdown->plan->system;

	if (options_of(pushdown)->pushdown == PUSHDOWN_OFF)
		return "pushdown is off";
	if (system_lacks(system, FEATURE_CONTROL))
		return system_lacks(system, FEATURE_CONTROL);
	if (pushdown->plan->is_recorded)
		return "--record saves every firing";
	if (pushdown->plan->thread_filter)
		return "a hist trigger cannot tell a thread's cgroup";
	if (options_of(pushdown)->bufpolicy == BUFFER_FILL)
		return "the kernel would go on counting after bufpolicy=fill had ended the run";
	return system_lacks(system, FEATURE_HIST_ARITHMETIC);
}

static void check_reads(struct pushdown *pushdown, const struct usage *usage, struct job *job)
{
	vec_each(at, &job->sites) {
		vec_each(counter, &at->counters) {
			const struct early_use *use = &usage->early[(*counter)->aggregation->index];
			bool is_viewed = pushdown->plan->viewer_tid;

			if ((is_needed(use->reset) || is_viewed) && counter_has_extreme(*counter))
				keep_in_vm(job, use->reset,
					   "the kernel cannot reset a minimum or a maximum", NULL);
			if (is_required(pushdown))
				continue;
			if (is_needed(use->read) || is_viewed)
				keep_in_vm(
					job, use->read,
					"its aggregation is read before END, and a table cannot be "
					"read at one instant",
					ALLOW_EDGE);
			if ((*counter)->reading == READ_LOST)
				keep_in_vm(job, NO_LOC, "a table cannot show every string",
					   "-x pushdown=require counts the odd ones as drops");
			if (table_may_drop(pushdown->plan, *counter))
				keep_in_vm(job, NO_LOC,
					   "its keys could be more than a table has rows",
					   "-x pushdown=require counts the others as drops");
		}
	}
}

static void check_variables(const struct usage *usage, struct job *job)
{
	if (is_needed(usage->shared_locals[job->clause->index]))
		keep_in_vm(job, usage->shared_locals[job->clause->index],
			   "another clause on the probe uses its this-> variable",
			   "give the variable another name");
	if (job->timer && job->is_on_builtin)
		keep_in_vm(job, NO_LOC, "BEGIN, END or a tick uses its self-> variable", NULL);
}

static void lower_jobs(struct pushdown *pushdown, const struct usage *usage)
{
	const char *general = NULL;
	bool has_asked = false;

	each_job(job, pushdown) {
		if (!job->probes.count)
			keep_in_vm(job, NO_LOC, "its probes fire in dtracefs itself", NULL);
		else if (!job->aggregates && !job->timer)
			keep_in_vm(job, NO_LOC, "it does not aggregate", NULL);
		else if (job->role == ROLE_EXITS)
			keep_in_vm(job, NO_LOC, "it calls exit()", "call exit() at another probe");
		if (job->obstacle.reason || !job_may_have_sources(job))
			continue;
		general = has_asked ? general : general_obstacle(pushdown);
		has_asked = true;
		if (general) {
			keep_in_vm(job, NO_LOC, general, NULL);
			continue;
		}
		job_lower(job, pushdown->plan);
		check_variables(usage, job);
		check_reads(pushdown, usage, job);
	}
}

/* A clause with no predicate that stays in the VM has every firing recorded anyway. */
static double share_of_record(const struct pushdown *pushdown, const struct job *job)
{
	const struct enabled_probe *probe = job->probes.items[0];
	size_t sharers = 0;

	vec_each(enabling, &probe->enablings) {
		const struct job *other = &pushdown->jobs[enabling->clause->index];

		if (!job_is_in_kernel(other) && !other->clause->predicate)
			return 0;
		sharers += job_is_in_kernel(other) && (other == job || !other->clause->predicate);
	}
	return 1.0 / sharers;
}

static void weigh_job(struct pushdown *pushdown, struct job *job)
{
	unsigned kernel = cost_in_kernel(job), vm = cost_in_vm(job, share_of_record(pushdown, job));

	if (kernel > vm)
		keep_in_vm(job, NO_LOC,
			   arena_printf(&pushdown->plan->arena,
					"a firing would cost %.1f times as much in the kernel",
					(double)kernel / vm),
			   TRY_REQUIRE);
	if (is_slow_to_start(job))
		keep_in_vm(job, NO_LOC, "it would need many tables, each slow to set up",
			   TRY_REQUIRE);
}

static void check_sites(const struct pushdown *pushdown, struct job *job)
{
	vec_each(at, &job->sites)
		if (!job->obstacle.reason)
			site_job_is_possible(
				at,
				triggers_later_relays(pushdown->jobs, pushdown->job_count, job, at),
				&job->obstacle, job->clause->loc);
}

/* Why `other`, which uses the job's timer too, keeps the job in the VM; or NULL. */
static const char *timer_conflict(struct arena *arena, const struct job *job,
				  const struct job *other)
{
	if (other->timer != job->timer || !job_is_in_kernel(other))
		return arena_printf(arena,
				    "its self-> variable is also used by this clause, which stays "
				    "in the VM: %s",
				    other->obstacle.reason ?: "it has another timer");
	if (other != job && jobs_share_probe(job, other))
		return "this clause uses its self-> variable at the same probe";
	if (other->may_miss != job->may_miss)
		return "this clause uses its self-> variable, and sees other 32-bit calls";
	return NULL;
}

/* The clauses that use one timer go to the kernel together or not at all. */
static void check_timers(struct pushdown *pushdown, const struct usage *usage)
{
	for (int round = 0; round < 2; round++) {
		each_job(job, pushdown) {
			if (!job->timer || !job_is_in_kernel(job))
				continue;
			vec_each(user, &usage->users[job->timer->index]) {
				const char *conflict =
					timer_conflict(&pushdown->plan->arena, job,
						       &pushdown->jobs[(*user)->index]);

				if (conflict)
					keep_in_vm(job, (*user)->loc, conflict, NULL);
			}
		}
	}
}

/* Makes a trigger stop the counting at just the firing that calls exit(), or says why none can. */
static const char *lower_exit(struct pushdown *pushdown, struct job *exit)
{
	each_job(job, pushdown)
		if (job != exit && (job_is_in_kernel(job) || job->role == ROLE_EXITS) &&
		    jobs_share_probe(job, exit))
			return "another clause counts or exits at its probe";
	if (exit->aggregates || !ir_always_exits(exit->clause->body))
		return "the clause aggregates, or does not surely exit";

	struct obstacle why_in_vm = exit->obstacle;

	exit->obstacle = (struct obstacle){ 0 };
	job_lower(exit, pushdown->plan);
	check_sites(pushdown, exit);

	const char *cause = exit->obstacle.reason;

	if (cause)
		exit->obstacle = why_in_vm;
	return cause;
}

static struct obstacle exit_obstacle(struct pushdown *pushdown, const struct usage *usage)
{
	const char *late = "the kernel would go on counting after this clause's exit()";

	if (is_needed(usage->exit_at_start))
		return (struct obstacle){ usage->exit_at_start, late, "call exit() from a tick" };
	if (!is_required(pushdown) && is_needed(usage->exit_at_tick))
		return (struct obstacle){ usage->exit_at_tick, late, ALLOW_EDGE };
	each_job(job, pushdown) {
		if (job->role != ROLE_EXITS || !job->probes.count)
			continue;
		if (!is_required(pushdown))
			return (struct obstacle){ job->clause->loc, late, STOP_BY_TRIGGER };

		const char *cause = lower_exit(pushdown, job);

		if (cause)
			return (struct obstacle){ job->clause->loc,
						  .reason = arena_printf(&pushdown->plan->arena,
									 "%s: %s", late, cause) };
	}
	return (struct obstacle){ 0 };
}

static bool uses_kernel(const struct pushdown *pushdown)
{
	each_job(job, pushdown)
		if (job_is_in_kernel(job))
			return true;
	return false;
}

static void decide(struct pushdown *pushdown, const struct usage *usage)
{
	struct obstacle exit = { 0 };

	lower_jobs(pushdown, usage);
	check_timers(pushdown, usage);
	each_job(job, pushdown) {
		if (job_is_in_kernel(job) && !is_required(pushdown))
			weigh_job(pushdown, job);
		check_sites(pushdown, job);
	}
	check_timers(pushdown, usage);
	if (uses_kernel(pushdown))
		exit = exit_obstacle(pushdown, usage);
	each_job(job, pushdown)
		obstruct(&job->obstacle, exit.loc, exit.reason, exit.advice);
}

static int check_required(const struct pushdown *pushdown, struct diag *diag)
{
	each_job(job, pushdown) {
		if (!job->aggregates || !job->probes.count || job_is_in_kernel(job))
			continue;
		diag_error(diag, job->obstacle.loc, NULL,
			   "the kernel cannot run the clause at line %d: %s", job->clause->loc.line,
			   job->obstacle.reason);
		if (job->obstacle.advice)
			diag_note(diag, NO_LOC, "%s", job->obstacle.advice);
		return -1;
	}
	return 0;
}

static void mark_enablings(const struct job *job)
{
	vec_each(probe, &job->probes) {
		vec_each(enabling, &(*probe)->enablings) {
			if (enabling->clause != job->clause)
				continue;
			enabling->in_kernel = true;
			enabling->kernel_sees_all = !job->may_miss;
		}
	}
}

int pushdown_plan(struct pushdown *pushdown, struct plan *plan, struct diag *diag)
{
	struct usage usage;

	*pushdown = (struct pushdown){ .plan = plan };
	make_jobs(pushdown);
	usage_find(&usage, plan);
	decide(pushdown, &usage);
	usage_free(&usage);
	if (is_required(pushdown) && check_required(pushdown, diag) < 0)
		return -1;
	each_job(job, pushdown)
		if (job_is_in_kernel(job))
			mark_enablings(job);
	triggers_add(plan, pushdown->jobs, pushdown->job_count, &pushdown->counters);
	if (options_of(pushdown)->pushdown != PUSHDOWN_OFF &&
	    system_has(plan->system, FEATURE_CONTROL)) {
		plan->find_prefilter = filter_for_vm;
		plan->find_scope = scope_of_clause;
	}
	if (pushdown->counters.count)
		pushdown->counts = reader_create(plan, &pushdown->counters, diag);
	return 0;
}

void pushdown_free(struct pushdown *pushdown)
{
	reader_free(pushdown->counts);
	vec_free(&pushdown->counters);
	for (size_t i = 0; i < pushdown->job_count; i++)
		job_free(&pushdown->jobs[i]);
}
