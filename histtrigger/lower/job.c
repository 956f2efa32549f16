#include "histtrigger/lower/job.h"

#include "histtrigger/lower/chain.h"
#include "histtrigger/translate/ir_shape.h"

#define MOVE_THE_REST "move all but the aggregations to a clause of their own"

/* The variable of `self->name = value`, or NULL. */
static const struct variable *assigned_thread_word(const struct ir *statement)
{
	const struct ir *target = statement->kind == IR_ASSIGN ? statement->operands[0] : NULL;

	if (!target || target->kind != IR_VARIABLE || target->operand_count ||
	    target->variable->scope != SCOPE_THREAD || target->type->kind != TYPE_INTEGER ||
	    target->type->size != 8)
		return NULL;
	return target->variable;
}

/* Whether the predicate is false unless the variable is set. */
static bool requires_variable(const struct ir *node, const struct variable *variable)
{
	node = ir_bare(node);
	if (node->kind == IR_AND)
		return requires_variable(node->operands[0], variable) ||
		       requires_variable(node->operands[1], variable);
	if (node->kind == IR_BINARY && node->op == OP_NOT_EQUAL && ir_is_zero(node->operands[1]))
		return requires_variable(node->operands[0], variable);
	return node->kind == IR_VARIABLE && node->variable == variable;
}

void job_classify(struct job *job, const struct clause_needs *needs)
{
	const struct ir *body = job->clause->body;
	const struct ir *last =
		body->operand_count ? body->operands[body->operand_count - 1] : NULL;
	const struct variable *timer = last ? assigned_thread_word(last) : NULL;

	job->aggregates = ir_contains(body, IR_AGGREGATE);
	if (needs->exits)
		job->role = ROLE_EXITS;
	else if (timer && body->operand_count == 1 && ir_is_fact(last->operands[1], FACT_TIMESTAMP))
		job->role = ROLE_STARTS_TIMER;
	else if (timer && ir_is_zero(last->operands[1]) && job->clause->predicate &&
		 requires_variable(job->clause->predicate, timer))
		job->role = ROLE_STOPS_TIMER;
	if (job->role == ROLE_STARTS_TIMER || job->role == ROLE_STOPS_TIMER)
		job->timer = timer;
}

static bool lower_statement(struct translator *translator, const struct ir *statement,
			    const struct condition *when, struct site_job *at);

static bool lower_branches(struct translator *translator, const struct ir *choice,
			   const struct condition *when, struct site_job *at)
{
	struct arena *arena = &translator->source->plan->arena;
	const struct condition *test = translate_predicate(translator, choice->operands[0]);

	if (ir_contains(choice, IR_ASSIGN))
		obstruct(translator->obstacle, choice->loc, "it assigns under a condition", NULL);
	return !translator->obstacle->reason &&
	       lower_statement(translator, choice->operands[1], condition_and(arena, when, test),
			       at) &&
	       lower_statement(translator, choice->operands[2],
			       condition_and(arena, when, condition_not(arena, test)), at);
}

static bool lower_assignment(struct translator *translator, const struct ir *assignment)
{
	const struct ir *target = assignment->operands[0];
	struct local local = { .variable = target->variable };

	if (target->kind != IR_VARIABLE || local.variable->scope != SCOPE_CLAUSE ||
	    target->operand_count || translator->local_count == MOST_LOCALS)
		return obstruct(translator->obstacle, assignment->loc,
				"it sets a variable that only the VM has", NULL);
	if (!translate_value(translator, assignment->operands[1], &local.value))
		return false;
	translator->locals[translator->local_count++] = local;
	return true;
}

static bool lower_statement(struct translator *translator, const struct ir *statement,
			    const struct condition *when, struct site_job *at)
{
	switch (statement->kind) {
	case IR_AGGREGATE:
		return counters_make(translator, statement, when, &at->counters);
	case IR_CHOICE:
		return lower_branches(translator, statement, when, at);
	case IR_ASSIGN:
		return lower_assignment(translator, statement);
	case IR_SEQUENCE:
		for (size_t i = 0; i < statement->operand_count; i++)
			if (!lower_statement(translator, statement->operands[i], when, at))
				return false;
		return true;
	default:
		return obstruct(translator->obstacle, statement->loc,
				"only the VM can run this statement", MOVE_THE_REST);
	}
}

static void lower_variant(struct job *job, struct site_job *at, const struct variant *variant)
{
	struct arena *arena = &at->source->plan->arena;
	bool stops_timer = job->role == ROLE_STOPS_TIMER;
	struct translator translator = { at->source, variant, &job->obstacle,
					 .start_time = stops_timer ? job->timer : NULL };
	const struct condition *when = translate_firing(&translator, job->clause);
	const struct ir *body = job->clause->body;

	at->when = condition_or(arena, at->when, when);
	if (job->role != ROLE_COUNTS && !stops_timer)
		return;
	/* The trigger that stops the timer makes the predicate's test. */
	if (stops_timer && when->kind != CONDITION_FALSE && at->source->variant_count == 1)
		when = condition_constant(true);
	for (size_t i = 0; i < body->operand_count - stops_timer && !job->obstacle.reason; i++)
		lower_statement(&translator, body->operands[i], when, at);
}

static void lower_site_job(struct job *job, struct site_job *at)
{
	struct hit_source *source = at->source;

	at->when = condition_constant(false);
	if (job->timer)
		at->inputs = input_bit(source_context(source, INPUT_TASK));
	for (size_t i = 0; i < source->variant_count; i++)
		lower_variant(job, at, &source->variants[i]);
	if (job->role != ROLE_COUNTS)
		at->inputs |= condition_inputs(at->when);
	if (job->timer &&
	    (condition_inputs(at->when) & input_bit(source_context(source, INPUT_ELAPSED))))
		obstruct(&job->obstacle, job->clause->predicate->loc,
			 "the kernel cannot read the timer without zeroing it",
			 "test the time with if, inside the clause");
	vec_each(counter, &at->counters)
		at->inputs |= counter_inputs(*counter) | condition_inputs((*counter)->when);
}

static void free_sites(struct job *job)
{
	vec_each(at, &job->sites)
		vec_free(&at->counters);
	vec_free(&job->sites);
}

/* Both sites have the same clause over the same names, so their counters come in one order. */
static void pair_counters(const struct site_job *raw, const struct site_job *compat)
{
	for (size_t i = 0; i < raw->counters.count; i++)
		compat->counters.items[i]->corrects = raw->counters.items[i];
}

void job_lower(struct job *job, struct plan *plan)
{
	free_sites(job);
	job_find_sources(job, plan);
	vec_each(at, &job->sites) {
		if (!job->obstacle.reason)
			lower_site_job(job, at);
		if (!job->obstacle.reason && at->source->variants[0].takes_away)
			pair_counters(at - 1, at);
	}

	const char *obstacle =
		job_times_past_exit(job) ? site_obstacle(plan->system, THREAD_START, false) : NULL;

	if (obstacle)
		obstruct(&job->obstacle, job->clause->loc,
			 arena_printf(&plan->arena,
				      "its timer must be zeroed in each new thread: %s", obstacle),
			 NULL);
}

bool job_times_past_exit(const struct job *job)
{
	vec_each(at, &job->sites)
		if (job->timer && !source_is_syscall(at->source))
			return true;
	return false;
}

void job_free(struct job *job)
{
	free_sites(job);
	vec_free(&job->probes);
}

bool jobs_share_probe(const struct job *a, const struct job *b)
{
	vec_each(probe, &a->probes)
		vec_each(enabling, &(*probe)->enablings)
			if (enabling->clause == b->clause)
				return true;
	return false;
}
