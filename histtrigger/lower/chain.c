#include "histtrigger/lower/chain.h"

#include <sys/param.h>

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/capture/misses.h"

enum {
	MOST_RELAYED = 12,	  /* a trigger has room for 16 variables and references */
	LONGEST_CONDITION = 3400, /* the kernel takes 4095 bytes in all */
	MOST_NESTED_EVENTS = 5,	  /* a buffer with more open at once makes the kernel warn */
	LONGEST_EARLY_FILTER = 900,
	FEWEST_CPUS_FOR_SCRIPT = 64 /* it may run on a larger machine than made it */
};

#define each_input(input, source, set)                                                       \
	for (input_set input##_rest = (set); input##_rest; input##_rest &= input##_rest - 1) \
		for (const struct input *(input) =                                           \
			     (source)->inputs[__builtin_ctzll(input##_rest)];                \
		     (input); (input) = NULL)

#define KIND(kind) (1U << (kind))
#define FETCHED_AT_SITE (KIND(INPUT_FETCH) | KIND(INPUT_NAME))
#define ON_EVERY_EVENT (KIND(INPUT_CPU) | KIND(INPUT_TID))

static input_set of_kinds(const struct hit_source *source, input_set inputs, unsigned kinds)
{
	input_set found = 0;

	each_input(input, source, inputs)
		if (KIND(input->kind) & kinds)
			found |= input_bit(input);
	return found;
}

static bool has_kinds(const struct site_job *at, unsigned kinds)
{
	return of_kinds(at->source, at->inputs, kinds);
}

static bool is_on_tracepoint(const struct site_job *at)
{
	return at->source->binding.site.kind == SITE_TRACEPOINT;
}

int table_cpu_count(const struct plan *plan)
{
	return MAX(plan->system->kernel.cpu_count, plan->tracer_name ? FEWEST_CPUS_FOR_SCRIPT : 0);
}

/* A kprobe cannot fetch the task's address. */
struct passage site_job_passage(const struct site_job *at)
{
	bool reads_task = has_kinds(at, KIND(INPUT_FROM_TASK));
	bool finds_task = reads_task || has_kinds(at, KIND(INPUT_TASK));
	bool fetches = is_on_tracepoint(at) && has_kinds(at, FETCHED_AT_SITE);

	return (struct passage){ (finds_task || fetches) + reads_task,
				 (finds_task && !is_on_tracepoint(at)) + reads_task };
}

/* NULL if the kernel's types do not say where the member is. The task is known by its name. */
static const struct fetch *fetch_of(struct plan *plan, const struct input *input)
{
	if (!input->member)
		return input->fetch ?: fetch_keep(&plan->arena, FIELD(input->stem));

	const struct member_layout *name = system_member(plan->system, MEMBER_task_struct_comm);
	const struct member_layout *wanted = system_member(plan->system, input->member);

	return name && wanted ? fetch_keep(&plan->arena,
					   LOAD(FIELD("task"), wanted->offset - name->offset))
			      : NULL;
}

static void name_carried(struct strbuf *out, const struct input *input)
{
	if (KIND(input->kind) & (ON_EVERY_EVENT | KIND(INPUT_NAME) | KIND(INPUT_TASK)))
		name_at_site(out, input);
	else
		strbuf_printf(out, "%.20s_%u", input->stem, input->index);
}

static bool is_too_long(const struct condition *condition)
{
	STRBUF(text);

	condition_spell(&text, condition, name_carried);
	return text.length > LONGEST_CONDITION;
}

static const char *eprobe_obstacle(const struct site_job *at)
{
	struct system *system = at->source->plan->system;
	const char *lack = system_lacks(system, FEATURE_EPROBE);
	input_set fields = of_kinds(at->source, at->inputs, KIND(INPUT_FIELD) | KIND(INPUT_FETCH));

	each_input(input, at->source, is_on_tracepoint(at) ? fields : 0) {
		const struct fetch *base = fetch_base(fetch_of(at->source->plan, input));

		if (!input->is_text && input->size > system->kernel.word_size &&
		    input->kind == INPUT_FIELD)
			return "a 32-bit kernel's event probes cut a field to 32 bits";
		if (!lack && base->op == FETCH_FIELD)
			lack = site_field_obstacle(system, at->source->binding.site, base->name);
	}
	return lack;
}

static const char *missing_feature(const struct site_job *at)
{
	struct plan *plan = at->source->plan;
	const char *lack = is_on_tracepoint(at) ? NULL : system_lacks(plan->system, FEATURE_KPROBE);

	if (!lack && site_job_passage(at).eprobes)
		lack = eprobe_obstacle(at);
	each_input(input, at->source, lack ? 0 : at->inputs)
		if (!fetch_of(plan, input))
			return "a thread's pid and word size can be found only with the kernel's "
			       "types (CONFIG_DEBUG_INFO_BTF)";
	return lack;
}

static const char *passed_limit(const struct site_job *at, unsigned later_relays)
{
	struct passage passage = site_job_passage(at);
	bool has_eprobe = passage.eprobes, is_long = is_too_long(at->when);

	if (1 + passage.eprobes + passage.relays + later_relays > MOST_NESTED_EVENTS)
		return "with pid or execname, its events would nest deeper than the kernel allows";
	vec_each(counter, &at->counters) {
		is_long |= is_too_long((*counter)->when);
		if (counter_text_columns(*counter) > 1 && has_eprobe)
			return "a table can have only one fetched string as a key";
	}
	each_input(input, at->source, has_eprobe ? at->inputs : 0)
		if (input->is_text && !input->size)
			return "an eprobe would lose the hits with a very long string";
	if (__builtin_popcountll(at->inputs) > MOST_RELAYED)
		return "the clause reads too many values";
	return is_long ? "the filter would be longer than the kernel takes" : NULL;
}

bool site_job_is_possible(const struct site_job *at, unsigned later_relays,
			  struct obstacle *obstacle, struct loc loc)
{
	const char *reason = passed_limit(at, later_relays) ?: missing_feature(at);

	return !reason || obstruct(obstacle, loc, reason, NULL);
}

const char *stage_field(const struct stage *stage, const struct input *input)
{
	STRBUF(name);

	if (input->kind == INPUT_CPU)
		return "common_cpu";
	if (input->kind == INPUT_NAME)
		return "execname";
	(stage->is_tracepoint ? name_at_site : name_carried)(&name, input);
	return arena_strdup(&stage->source->plan->arena, strbuf_text(&name));
}

/* Empty if every hit passes. */
static char *spell_filter(const struct stage *stage, const struct condition *when)
{
	const struct binding *binding = &stage->source->binding;
	STRBUF(filter);

	if (when->kind != CONDITION_TRUE)
		condition_spell(&filter, when, stage->is_tracepoint ? name_at_site : name_carried);
	if (stage->is_first && !binding->sees_tracer)
		strbuf_printf(&filter, "%s%s", filter.length ? "&&" : "",
			      tracer_filter(stage->source->plan, binding->site));
	return strbuf_take(&filter);
}

void stage_trigger(const struct stage *stage, const char *action, const struct condition *when,
		   bool needs_undo)
{
	struct plan *plan = stage->source->plan;
	struct instance *instance = plan_instance(plan, MAIN_INSTANCE);
	autofree char *filter = spell_filter(stage, when);
	autofree char *text = xasprintf("%s%s%s", action, *filter ? " if " : "", filter);

	instance->has_hists = true;
	plan_trigger(plan, instance, stage->system, stage->name, text, needs_undo);
}

static void declare_field(struct strbuf *fields, const struct stage *from, const struct stage *to,
			  const struct input *input, bool is_computed)
{
	const char *name = stage_field(to, input);

	strbuf_puts(fields, fields->length ? "; " : "");
	if (!input->is_text) {
		spell_type(fields, is_computed ? U64 : INTEGER(input->size, input->is_signed));
		strbuf_printf(fields, " %s", name);
	} else if (from->is_tracepoint && input->size) {
		strbuf_printf(fields, "char %s[%u]", name, input->size);
	} else {
		strbuf_printf(fields, "char %s[]", name);
	}
}

/* A relay's trigger and its synthetic event, as they are being written. */
struct parameters {
	const char *name;
	struct strbuf variables, values, fields;
	unsigned count;
};

static void pass_variable(struct parameters *parameters, const char *expression)
{
	strbuf_printf(&parameters->variables, ":%s_%u=%s", parameters->name, parameters->count,
		      expression);
	strbuf_printf(&parameters->values, ",$%s_%u", parameters->name, parameters->count++);
}

/* A field that is passed by name loses its sign, unless its C type is spelled as in "s32". */
static void pass_input(struct parameters *parameters, const struct stage *from,
		       const struct stage *to, const struct input *input, struct computed computed)
{
	declare_field(&parameters->fields, from, to, input, input == computed.input);
	if (input == computed.input)
		pass_variable(parameters, computed.expression);
	else if (from->is_tracepoint && input->is_signed && !input->is_text)
		pass_variable(parameters, stage_field(from, input));
	else
		strbuf_printf(&parameters->values, ",%s", stage_field(from, input));
}

static void pass_inputs(struct parameters *parameters, const struct stage *from,
			const struct stage *to, const struct relay *relay)
{
	for (int is_text = 1; is_text >= 0; is_text--)
		each_input(input, from->source, to->inputs)
			if (input->is_text == is_text)
				pass_input(parameters, from, to, input, relay->computed);
	/* An event cannot be empty. */
	if (relay->is_printed || !to->inputs) {
		strbuf_printf(&parameters->fields, "%ss32 on_tid; u32 on_cpu",
			      to->inputs ? "; " : "");
		pass_variable(parameters, "common_pid");
		pass_variable(parameters, "common_cpu");
	}
}

/* A variable lives in its row, so hits that can overlap in time need different rows. */
struct stage stage_relay(const struct stage *stage, struct relay relay)
{
	struct plan *plan = stage->source->plan;
	const struct stage *match = relay.match ?: stage;
	struct parameters parameters = { .name = plan_new_name(plan) };
	struct stage next = { stage->source, "synthetic", relay.target ?: parameters.name,
			      .inputs = of_kinds(stage->source, relay.inputs, ~ON_EVERY_EVENT) };
	STRBUF(action);

	pass_inputs(&parameters, stage, &next, &relay);
	strbuf_puts(&action, "hist:");
	if (relay.tag)
		strbuf_printf(&action, "name=%s:", relay.tag);
	if (relay.table)
		strbuf_puts(&action, relay.table);
	else
		strbuf_printf(
			&action, "keys=common_cpu,common_flags:size=%d",
			MIN(MAX(table_cpu_count(plan) * CONTEXTS, SMALLEST_TABLE), LARGEST_TABLE));
	strbuf_printf(&action, "%s:onmatch(%s.%s).trace(%s%s)", strbuf_text(&parameters.variables),
		      match->system, match->name, next.name, strbuf_text(&parameters.values));
	if (!relay.target)
		define_synthetic(plan, next.name, strbuf_text(&parameters.fields));
	stage_trigger(stage, strbuf_text(&action), relay.when, true);
	strbuf_free(&parameters.variables);
	strbuf_free(&parameters.values);
	strbuf_free(&parameters.fields);
	return next;
}

/* Fetches the inputs that the stage lacks, and copies those that it has. */
static char *spell_fetches(const struct stage *from, struct site site, input_set inputs)
{
	struct plan *plan = from->source->plan;
	struct speller speller = plan_speller(plan, site);
	const struct stage to = { .source = from->source };
	STRBUF(list);

	each_input(input, from->source, inputs) {
		const struct fetch *fetch = from->inputs & input_bit(input)
						    ? FIELD(stage_field(from, input))
						    : fetch_of(plan, input);

		list_fetch(&list, &speller, stage_field(&to, input),
			   AS(fetch,
			      input->is_text ? STRING : INTEGER(input->size, input->is_signed)));
	}
	return strbuf_take(&list);
}

static struct stage add_eprobe(const struct stage *stage, input_set inputs,
			       const struct condition *when)
{
	struct plan *plan = stage->source->plan;
	struct site site = TRACEPOINT(stage->system, stage->name);
	autofree char *fetches = spell_fetches(stage, site, inputs);
	autofree char *filter = spell_filter(stage, when);

	if (strlen(filter) > LONGEST_EARLY_FILTER)
		return add_eprobe(stage, inputs, condition_constant(true));
	return (struct stage){ stage->source, plan->group,
			       define_event(plan, site, fetches, *filter ? filter : NULL),
			       .inputs = inputs };
}

static struct stage first_stage(const struct site_job *at)
{
	struct plan *plan = at->source->plan;
	struct site site = at->source->binding.site;
	struct stage stage = { at->source, site.system, site.name,
			       .is_tracepoint = is_on_tracepoint(at), .is_first = true };

	if (stage.is_tracepoint) {
		stage.inputs = of_kinds(at->source, at->inputs, KIND(INPUT_FIELD));
		return stage;
	}

	input_set inputs = of_kinds(at->source, at->inputs, FETCHED_AT_SITE);
	autofree char *fetches = spell_fetches(&stage, site, inputs);
	struct miss_count *misses = plan_miss_count(plan, site, true);

	stage.system = plan->group;
	stage.name = misses->kprobe = define_event(plan, site, fetches, NULL);
	stage.inputs = inputs;
	return stage;
}

static struct stage relay_all(const struct stage *stage, struct departure *departure)
{
	struct relay relay = { condition_constant(true), .inputs = stage->inputs };

	if (departure && !departure->tag) {
		relay.tag = plan_new_name(stage->source->plan);
		*departure = (struct departure){ *stage, relay.tag };
	}
	return stage_relay(stage, relay);
}

struct stage chain_build(const struct site_job *at, struct departure *departure)
{
	struct hit_source *source = at->source;
	struct stage stage = first_stage(at);
	const struct condition *all = condition_constant(true);
	input_set wanted = of_kinds(source, at->inputs, ~(ON_EVERY_EVENT | KIND(INPUT_ELAPSED)));
	input_set late = of_kinds(source, wanted, KIND(INPUT_FROM_TASK));
	input_set early =
		(wanted & ~late) | (late ? input_bit(source_context(source, INPUT_TASK)) : 0);

	if (!site_job_passage(at).eprobes)
		return stage;
	if (stage.is_tracepoint) {
		stage = add_eprobe(
			&stage, early,
			condition_weaken(&source->plan->arena, at->when, test_is_known_at_site));
	} else {
		stage = relay_all(&stage, departure);
		stage = add_eprobe(&stage, early, all);
	}
	if (!late)
		return stage;
	stage = relay_all(&stage, departure);
	return add_eprobe(&stage, wanted, all);
}
