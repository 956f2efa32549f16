/* events.c - clauses that only print. Each firing is relayed to an event that the script reads. */
#include "histtrigger/lower/chain.h"
#include "histtrigger/shell/writer.h"

/* One variant of one site. */
struct arm {
	const struct condition *when;
	input_set inputs;
	const struct input *raw_text; /* which the kernel prints as it is, or NULL */
	struct strbuf commands;
};

static const char *variable_for(struct writer *writer, const struct input *input)
{
	if (input->kind == INPUT_CPU || input->kind == INPUT_TID)
		return input->kind == INPUT_CPU ? "cpu" : "tid";
	return arena_printf(writer->arena, "v%u", input->index);
}

static const char *text_word(struct writer *writer, struct translator *translator,
			     const struct operand *value, struct arm *arm)
{
	const char *name = variable_for(writer, value->input);

	writer->uses[value->kind == OPERAND_CALL ? SCRIPT_FIND_CALL : SCRIPT_TRACED_TEXT] = true;
	if (value->kind == OPERAND_CALL) {
		arm->inputs |= input_bit(value->input);
		strbuf_printf(&arm->commands,
			      "\t\t# shellcheck disable=SC2086\n\t\tfind_call \"$%s\" $%s\n", name,
			      writer_call_names(writer, translator->variant));
		return "\"$call\"";
	}
	if (value->input->size != NAME_SIZE) {
		arm->inputs |= input_bit(value->input);
		arm->raw_text = value->input;
		return "\"${line#*=}\"";
	}

	const struct input *low = source_word(translator->source, value->input, 0);
	const struct input *high = source_word(translator->source, value->input, 1);

	writer->uses[SCRIPT_NAME] = true;
	arm->inputs |= input_bit(low) | input_bit(high);
	strbuf_printf(&arm->commands, "\t\t%s=$(printf %%b. \"$(name \"$%s\" \"$%s\")\")\n", name,
		      variable_for(writer, low), variable_for(writer, high));
	return arena_printf(writer->arena, "\"${%s%%.}\"", name);
}

static const char *word_for(struct writer *writer, struct translator *translator,
			    const struct operand *value, struct arm *arm)
{
	if (value->kind == OPERAND_STRING)
		return writer_quote(writer, value->text);
	if (value->kind == OPERAND_TEXT || value->kind == OPERAND_CALL)
		return text_word(writer, translator, value, arm);
	arm->inputs |= input_bit(value->input);
	return writer_number(writer, value,
			     value->input ? variable_for(writer, value->input) : NULL);
}

static int write_statement(struct writer *writer, struct translator *translator,
			   const struct ir *action, struct arm *arm)
{
	struct word *words = arena_array(writer->arena, struct word, action->operand_count);

	if (action->kind != IR_ACTION ||
	    (action->action != ACTION_PRINTF && action->action != ACTION_TRACE))
		return writer_refuse(
			writer, action->loc,
			"a clause must either aggregate, or only call printf() and trace()", NULL);
	for (size_t i = 0; i < action->operand_count; i++) {
		struct operand value;

		if (!translate_value(translator, action->operands[i], &value))
			return 0;
		words[i] = (struct word){ word_for(writer, translator, &value, arm),
					  action->operands[i]->type };
	}
	return writer_action(writer, &arm->commands, action, words);
}

static int translate_arm(struct writer *writer, struct job *job, struct site_job *at,
			 const struct variant *variant, struct arm *arm)
{
	struct translator translator = { at->source, variant, .obstacle = &job->obstacle };
	const struct ir *body = job->clause->body;

	if (variant->by_number && !writer->plan->program->options->quiet)
		return writer_refuse(writer, job->clause->loc,
				     "it does not know the ids of so many probes", "add -q");
	arm->when = translate_firing(&translator, job->clause);
	writer_begin_record(writer, &arm->commands, "\"$cpu\"", variant->probe);
	for (size_t i = 0; i < body->operand_count; i++)
		if (write_statement(writer, &translator, body->operands[i], arm) < 0)
			return -1;
	writer_end_record(writer, &arm->commands);
	at->when = condition_or(writer->arena, at->when, arm->when);
	at->inputs |= arm->inputs | condition_inputs(arm->when);
	return 0;
}

/* The fields come off the end of the line, until only its text is left. */
static int write_arm(struct writer *writer, struct strbuf *out, const struct job *job,
		     const struct stage *stage, const struct arm *arm)
{
	struct stage event =
		stage_relay(stage, (struct relay){ arm->when, arm->inputs, .is_printed = true });
	autofree char *enable = xasprintf("events/synthetic/%s/enable", event.name);
	struct instance *instance = plan_instance(writer->plan, MAIN_INSTANCE);
	unsigned texts = 0;

	instance->has_records = true;
	plan_write(writer->plan, PHASE_ENABLE, instance, enable, "1");
	strbuf_printf(out, "\t%s:*)\n", writer_quote(writer, event.name));
	for (int i = MOST_INPUTS - 1; i >= 0; i--) {
		const struct input *input = event.inputs >> i & 1 ? stage->source->inputs[i] : NULL;

		texts += input && input->is_text;
		if (input && !input->is_text)
			strbuf_printf(out, "\t\tpop && %s=$number\n", variable_for(writer, input));
	}
	strbuf_printf(out, "%s\t\t;;\n", strbuf_text(&arm->commands));
	return texts > 1 ? writer_refuse(writer, job->clause->loc,
					 "it cannot tell two long strings apart", NULL)
			 : 0;
}

/* Text that looks like an event's last field would end it early, and the rest pass for another. */
static int write_arms(struct writer *writer, struct strbuf *out, const struct job *job,
		      const struct stage *stage, struct arm *arm)
{
	if (!arm->raw_text)
		return write_arm(writer, out, job, stage, arm);

	const struct condition *misleads =
		condition_text_matches(writer->arena, arm->raw_text, "*[ ]on_cpu=*");
	struct arm dropping = { .when = condition_and(writer->arena, arm->when, misleads) };

	strbuf_puts(&dropping.commands,
		    "\t\techo \"$0: 1 drop on CPU $cpu (a script cannot show its string)\" >&2\n");
	write_arm(writer, out, job, stage, &dropping);
	strbuf_free(&dropping.commands);
	arm->when = condition_and(writer->arena, arm->when, condition_not(writer->arena, misleads));
	return write_arm(writer, out, job, stage, arm);
}

static int write_site_job(struct writer *writer, struct strbuf *out, struct job *job,
			  struct site_job *at)
{
	struct arm arms[MOST_VARIANTS] = { 0 };
	size_t count = at->source->variant_count;
	int result = 0;

	at->when = condition_constant(false);
	for (size_t i = 0; i < count && !result; i++)
		result = translate_arm(writer, job, at, &at->source->variants[i], &arms[i]);
	if (!result && !job->obstacle.reason &&
	    site_job_is_possible(at, 1, &job->obstacle, job->clause->loc)) {
		struct stage stage = chain_build(at, NULL);

		for (size_t i = 0; i < count && !result; i++)
			if (arms[i].when && arms[i].when->kind != CONDITION_FALSE)
				result = write_arms(writer, out, job, &stage, &arms[i]);
	}
	for (size_t i = 0; i < count; i++)
		strbuf_free(&arms[i].commands);
	return result;
}

int write_printing_job(struct writer *writer, struct strbuf *out, struct job *job)
{
	const struct obstacle *obstacle = &job->obstacle;

	if (!job->sites.count)
		job->obstacle = (struct obstacle){ 0 };
	if (job->sites.count || !job_may_have_sources(job))
		return writer_refuse(writer, job->clause->loc, obstacle->reason, NULL);

	const char *lack = system_lacks(writer->plan->system, FEATURE_HIST_ARITHMETIC);

	if (lack)
		return writer_refuse(writer, job->clause->loc, lack, NULL);
	writer->uses[SCRIPT_EVENTS] = true;
	job_find_sources(job, writer->plan);
	vec_each(at, &job->sites)
		if (write_site_job(writer, out, job, at) < 0)
			return -1;
	return obstacle->reason
		       ? writer_refuse(writer, obstacle->loc, obstacle->reason, obstacle->advice)
		       : 0;
}
