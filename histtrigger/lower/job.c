#include "histtrigger/lower/job.h"

#include "backend-tracefs/kernel/features.h"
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
			    const struct condition *when, struct feed *feed);

static bool lower_branches(struct translator *translator, const struct ir *choice,
			   const struct condition *when, struct feed *feed)
{
	struct arena *arena = &translator->source->plan->arena;
	const struct condition *test = translate_predicate(translator, choice->operands[0]);

	if (ir_contains(choice, IR_ASSIGN))
		obstruct(translator->obstacle, choice->loc, "it assigns under a condition", NULL);
	return !translator->obstacle->reason &&
	       lower_statement(translator, choice->operands[1], condition_and(arena, when, test),
			       feed) &&
	       lower_statement(translator, choice->operands[2],
			       condition_and(arena, when, condition_not(arena, test)), feed);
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
			    const struct condition *when, struct feed *feed)
{
	switch (statement->kind) {
	case IR_AGGREGATE:
		return counters_make(translator, statement, when, &feed->counters);
	case IR_CHOICE:
		return lower_branches(translator, statement, when, feed);
	case IR_ASSIGN:
		return lower_assignment(translator, statement);
	case IR_SEQUENCE:
		for (size_t i = 0; i < statement->operand_count; i++)
			if (!lower_statement(translator, statement->operands[i], when, feed))
				return false;
		return true;
	default:
		return obstruct(translator->obstacle, statement->loc,
				"only the VM can run this statement", MOVE_THE_REST);
	}
}

static void lower_variant(struct job *job, struct feed *feed, const struct variant *variant)
{
	struct arena *arena = &feed->source->plan->arena;
	bool stops_timer = job->role == ROLE_STOPS_TIMER;
	struct translator translator = { feed->source, variant, &job->obstacle,
					 .start_time = stops_timer ? job->timer : NULL };
	const struct condition *when = translate_firing(&translator, job->clause);
	const struct ir *body = job->clause->body;

	feed->when = condition_or(arena, feed->when, when);
	if (job->role != ROLE_COUNTS && !stops_timer)
		return;
	/* The trigger that stops the timer makes the predicate's test. */
	if (stops_timer && when->kind != CONDITION_FALSE && feed->source->variant_count == 1)
		when = condition_constant(true);
	for (size_t i = 0; i < body->operand_count - stops_timer && !job->obstacle.reason; i++)
		lower_statement(&translator, body->operands[i], when, feed);
}

static void lower_feed(struct job *job, struct feed *feed)
{
	struct hit_source *source = feed->source;

	feed->when = condition_constant(false);
	if (job->timer)
		feed->inputs = input_bit(source_context(source, INPUT_TASK));
	for (size_t i = 0; i < source->variant_count; i++)
		lower_variant(job, feed, &source->variants[i]);
	if (job->role != ROLE_COUNTS)
		feed->inputs |= condition_inputs(feed->when);
	if (job->timer &&
	    (condition_inputs(feed->when) & input_bit(source_context(source, INPUT_ELAPSED))))
		obstruct(&job->obstacle, job->clause->predicate->loc,
			 "the kernel cannot read the timer without zeroing it",
			 "test the time with if, inside the clause");
	vec_each(counter, &feed->counters)
		feed->inputs |= counter_inputs(*counter) | condition_inputs((*counter)->when);
}

static void free_feeds(struct job *job)
{
	vec_each(feed, &job->feeds)
		vec_free(&feed->counters);
	vec_free(&job->feeds);
}

static void lower_by(struct job *job, struct plan *plan, enum compat_method method)
{
	free_feeds(job);
	job_find_sources(job, plan, method);
	vec_each(feed, &job->feeds)
		if (!job->obstacle.reason)
			lower_feed(job, feed);
}

/* The two feeds have the same clause over the same names, so their counters come in one order. */
static bool pair_counters(const struct feed *raw, const struct feed *compat)
{
	if (feed_passage(raw).eprobes || feed_passage(compat).eprobes)
		return false;
	for (size_t i = 0; i < raw->counters.count; i++)
		compat->counters.items[i]->corrects = raw->counters.items[i];
	return true;
}

static bool aggregates_only_counts(const struct ir *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (!aggregates_only_counts(node->operands[i]))
			return false;
	return node->kind != IR_AGGREGATE || node->aggregation->function == AGG_COUNT;
}

void job_lower(struct job *job, struct plan *plan)
{
	bool may_subtract = job->role == ROLE_COUNTS && aggregates_only_counts(job->clause->body);

	lower_by(job, plan, may_subtract ? COMPAT_BY_SUBTRACTION : COMPAT_BY_STATUS);
	for (size_t i = 1; i < job->feeds.count; i++) {
		const struct feed *feed = &job->feeds.items[i];

		/* What stops the kprobe, such as a key more, may not stop the tracepoint alone. */
		if (feed->source->variants[0].takes_away &&
		    (job->obstacle.reason || !pair_counters(feed - 1, feed))) {
			job->obstacle = (struct obstacle){ 0 };
			lower_by(job, plan, COMPAT_BY_STATUS);
			break;
		}
	}
	if (job_times_past_exit(job) && !system_has_function(plan->system, THREAD_START))
		obstruct(&job->obstacle, job->clause->loc,
			 arena_printf(&plan->arena,
				      "only a kprobe on " THREAD_START
				      "() could zero its timer in a new thread: %s",
				      system_lacks(plan->system, FEATURE_KPROBE)
					      ?: "the kernel has no such function"),
			 NULL);
}

bool job_times_past_exit(const struct job *job)
{
	vec_each(feed, &job->feeds)
		if (job->timer && !source_is_syscall(feed->source))
			return true;
	return false;
}

void job_free(struct job *job)
{
	free_feeds(job);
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
