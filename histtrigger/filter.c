#include "histtrigger/filter.h"

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/providers/syscall/syscall.h"
#include "histtrigger/translate/ir_shape.h"
#include "histtrigger/translate/translate.h"

enum {
	MOST_STEPS = 32 /* from a variable to the clauses that set it */
};

struct inference {
	struct translator translator;
	bool trusts_names;
	const struct condition *lost_name; /* the inherited tests of the name, joined by OR */
	const struct variable *pending[MOST_STEPS];
	size_t depth, steps;
};

static bool is_variable(const struct ir *node, const struct variable *variable)
{
	return node->kind == IR_VARIABLE && node->variable == variable;
}

static bool may_set(const struct ir *node, const struct variable *variable)
{
	bool writes = node->kind == IR_UPDATE || node->kind == IR_ADDRESS ||
		      (node->kind == IR_ASSIGN && !ir_is_zero(node->operands[1]));

	for (size_t i = 0; i < node->operand_count; i++)
		if (may_set(node->operands[i], variable))
			return true;
	return writes && is_variable(node->operands[0], variable);
}

static bool tests_pid(const struct condition *test)
{
	return test->input->kind == INPUT_FROM_TASK;
}

static bool tests_pid_or_name(const struct condition *test)
{
	return tests_pid(test) || (test->input->kind == INPUT_NAME && test_suits_eprobe(test));
}

static const struct condition *any_name_test(struct arena *arena, const struct condition *condition)
{
	if (condition->left)
		return condition_or(arena, any_name_test(arena, condition->left),
				    any_name_test(arena, condition->right));
	return condition->input && condition->input->kind == INPUT_NAME ? condition
									: condition_constant(false);
}

static const struct condition *required_by_setters(struct inference *inference,
						   const struct variable *variable)
{
	struct translator *translator = &inference->translator;
	struct plan *plan = translator->source->plan;
	const struct condition *any = condition_constant(false);

	vec_each(each, &plan->program->clauses) {
		const struct clause *clause = *each;

		if ((clause->predicate && may_set(clause->predicate, variable)) ||
		    may_set(clause->body, variable))
			any = condition_or(&plan->arena, any,
					   translate_predicate(translator, clause->predicate));
	}
	return condition_weaken(&plan->arena, any,
				inference->trusts_names ? tests_pid_or_name : tests_pid);
}

/* A variable cannot be the first cause of its own being set, so a cycle adds nothing. */
static const struct condition *implied_by(struct translator *translator,
					  const struct variable *variable)
{
	struct inference *inference = CONTAINER_OF(translator, struct inference, translator);
	struct arena *arena = &translator->source->plan->arena;

	for (size_t i = 0; i < inference->depth; i++)
		if (inference->pending[i] == variable)
			return condition_constant(false);
	if (inference->steps == MOST_STEPS)
		return condition_constant(true);
	inference->steps++;
	inference->pending[inference->depth++] = variable;
	translator->knows_only_thread = true;

	const struct condition *required = required_by_setters(inference, variable);

	translator->knows_only_thread = --inference->depth > 0;
	if (!inference->depth)
		inference->lost_name =
			condition_or(arena, inference->lost_name, any_name_test(arena, required));
	return required;
}

static const struct condition *wanted_by_clauses(struct inference *inference,
						 const struct enabled_probe *probe)
{
	struct hit_source *source = inference->translator.source;
	struct arena *arena = &source->plan->arena;
	const struct condition *any = condition_constant(false);

	vec_each(enabling, &probe->enablings) {
		const struct condition *each = condition_constant(false), *first = NULL;
		bool depends_on_outcome = false;

		for (size_t i = 0; i < source->variant_count && !enabling->kernel_sees_all; i++) {
			inference->translator.variant = &source->variants[i];
			inference->steps = 0;

			const struct condition *wanted = translate_predicate(
				&inference->translator, enabling->clause->predicate);

			first = first ?: wanted;
			depends_on_outcome |= !conditions_are_same(first, wanted);
			each = condition_or(arena, each,
					    condition_and(arena, source->variants[i].when, wanted));
		}
		any = condition_or(arena, any, depends_on_outcome || !first ? each : first);
	}
	return condition_and(arena, any, source_traced_cpus(source));
}

static bool implies_test(const struct condition *condition, const char *pid_test)
{
	if (condition->kind == CONDITION_AND)
		return implies_test(condition->left, pid_test) ||
		       implies_test(condition->right, pid_test);
	if (condition->kind == CONDITION_OR)
		return implies_test(condition->left, pid_test) &&
		       implies_test(condition->right, pid_test);
	return condition->kind == CONDITION_TEST && tests_pid(condition) &&
	       !condition->is_negated && !strcmp(condition->test, pid_test);
}

static const char *spell(struct arena *arena, const struct condition *condition)
{
	STRBUF(text);

	condition = condition_weaken(arena, condition, test_is_known_at_site);
	if (condition->kind == CONDITION_TRUE)
		return NULL;
	condition_spell(&text, condition, name_at_site);
	return arena_strdup(arena, text.bytes);
}

static void name_old(struct strbuf *out, UNUSED const struct input *input)
{
	strbuf_puts(out, "oldcomm");
}

static void name_new(struct strbuf *out, UNUSED const struct input *input)
{
	strbuf_puts(out, "newcomm");
}

/* A filter for the renames after which one of the tests no longer holds. */
static void spell_renaming(struct strbuf *out, struct arena *arena, const struct condition *tests)
{
	if (tests->left) {
		spell_renaming(out, arena, tests->left);
		spell_renaming(out, arena, tests->right);
		return;
	}

	STRBUF(one);

	condition_spell(&one, tests, name_old);
	strbuf_puts(&one, "&&");
	condition_spell(&one, condition_not(arena, tests), name_new);
	if (!strstr(strbuf_text(out), one.bytes))
		strbuf_printf(out, "%s%s", out->length ? "||" : "", one.bytes);
}

static struct hit_source *source_for(struct plan *plan, const struct enabled_probe *probe,
				     const struct binding *binding)
{
	struct hit_source *source = source_create(plan, binding, probe->probe);

	if (probe_is_syscall(probe->probe) && syscall_probe_of(probe->probe)->direction == RETURN)
		source_split_outcomes(source);
	return source;
}

static void add_inherited_names(struct inference *inference, const struct enabled_probe *probe,
				struct prefilter *prefilter)
{
	struct arena *arena = &inference->translator.source->plan->arena;
	STRBUF(renaming);

	inference->trusts_names = true;

	const char *named = spell(arena, wanted_by_clauses(inference, probe));

	if (!named || inference->lost_name->kind == CONDITION_FALSE)
		return;
	spell_renaming(&renaming, arena, inference->lost_name);
	prefilter->named_filter = named;
	prefilter->renaming = arena_strdup(arena, strbuf_text(&renaming));
}

/*
 * A pid list changes over a little before the switch of threads does, so only a system call may
 * sit behind one; and it does not hold back a trigger that takes a stack.
 */
struct prefilter filter_for_vm(struct plan *plan, const struct enabled_probe *probe,
			       const struct binding *binding)
{
	struct obstacle ignored = { 0 };
	struct inference inference = {
		{ source_for(plan, probe, binding), .obstacle = &ignored,
		  .implied_by = implied_by },
		.lost_name = condition_constant(false),
	};
	const struct condition *wanted = wanted_by_clauses(&inference, probe);
	autofree char *is_target = xasprintf("==%d", plan->target);
	struct prefilter prefilter = { .filter = spell(&plan->arena, wanted) };

	if (wanted->kind == CONDITION_FALSE)
		return NO_HITS;
	prefilter.is_target_only = plan->target && probe_is_syscall(probe->probe) &&
				   !probe_reads_context(plan, probe) &&
				   implies_test(wanted, is_target);
	add_inherited_names(&inference, probe, &prefilter);
	return prefilter;
}

static const struct condition *never_set(UNUSED struct translator *translator,
					 UNUSED const struct variable *variable)
{
	return condition_constant(false);
}

/* The predicate is taken as a setter's is, so that the answer holds at every probe. */
enum thread_scope scope_of_clause(struct plan *plan, const struct clause *clause)
{
	struct binding anywhere = { .site = { SITE_FUNCTION, .name = "" } };
	struct hit_source *source = source_create(plan, &anywhere, NULL);
	struct obstacle ignored = { 0 };
	struct inference inference = {
		{ source, .variant = source->variants, .obstacle = &ignored,
		  .knows_only_thread = true, .implied_by = implied_by },
		.depth = 1,
	};
	struct translator *translator = &inference.translator;
	autofree char *is_target = xasprintf("==%d", plan->target);

	if (plan->target &&
	    implies_test(translate_predicate(translator, clause->predicate), is_target))
		return TARGET_THREADS;
	translator->implied_by = never_set;
	return translate_predicate(translator, clause->predicate)->kind == CONDITION_FALSE
		       ? FLAGGED_THREADS
		       : ANY_THREAD;
}
