#include "histtrigger/translate/source.h"

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/providers/syscall/syscall.h"
#include "dcore/base/text.h"

struct hit_source *source_create(struct plan *plan, const struct binding *binding,
				 const struct probe *probe)
{
	struct hit_source *source = arena_new(&plan->arena, struct hit_source);

	source->plan = plan;
	source->binding = *binding;
	source->variants[source->variant_count++] =
		(struct variant){ condition_constant(true), .probe = probe };
	return source;
}

bool source_is_syscall(const struct hit_source *source)
{
	return text_ends_with(source->binding.site.system ?: "", "syscalls");
}

static struct operand result_of(struct hit_source *source)
{
	const struct input fetched = { INPUT_FETCH, "ret", RESULT,
				       source->plan->system->kernel.word_size, .is_signed = true };

	return operand_of(source_field(source, "ret") ?: source_input(source, fetched));
}

static struct operand failed_result(struct hit_source *source)
{
	struct operand result = result_of(source);

	result.low = -LARGEST_ERRNO;
	result.high = -1;
	return result;
}

void source_split_outcomes(struct hit_source *source)
{
	struct arena *arena = &source->plan->arena;
	struct operand result = result_of(source);
	const struct condition *failed = condition_between(arena, &result, -LARGEST_ERRNO, -1);

	for (size_t i = 0, count = source->variant_count; i < count; i++) {
		struct variant *success = &source->variants[i];
		struct variant *failure = &source->variants[source->variant_count++];

		*failure = *success;
		failure->outcome = OUTCOME_FAILURE;
		failure->when = condition_and(arena, failed, success->when);
		success->outcome = OUTCOME_SUCCESS;
		success->when = condition_and(arena, condition_not(arena, failed), success->when);
	}
}

static bool is_same_input(const struct input *a, const struct input *b)
{
	return a->kind == b->kind && a->size == b->size && a->is_signed == b->is_signed &&
	       fetch_equal(a->fetch, b->fetch) && (a->fetch || !strcmp(a->stem, b->stem));
}

const struct input *source_input(struct hit_source *source, struct input input)
{
	for (size_t i = 0; i < source->input_count; i++)
		if (is_same_input(source->inputs[i], &input))
			return source->inputs[i];
	if (source->input_count == MOST_INPUTS)
		return NULL;
	if (input.fetch)
		input.fetch = fetch_keep(&source->plan->arena, input.fetch);
	input.index = source->input_count++;
	source->inputs[input.index] = arena_copy(&source->plan->arena, &input, sizeof(input));
	return source->inputs[input.index];
}

/* Filters and hists take every field whose type mentions char for the text that it points to. */
const struct input *source_field(struct hit_source *source, const char *name)
{
	struct site site = source->binding.site;
	const struct event_format *event =
		site.system ? system_event(source->plan->system, site.system, site.name) : NULL;
	const struct event_field *field = event ? event_field_find(event, name) : NULL;

	if (!field)
		return NULL;

	struct input input = { INPUT_FIELD, field->name, .size = field->size,
			       .is_signed = field->is_signed };
	bool mentions_char = strstr(field->c_type, "char");

	if (field->storage == FIELD_SCALAR)
		return mentions_char && strchr(field->c_type, '*') ? NULL
								   : source_input(source, input);
	input.is_text = true;
	input.size = field->storage == FIELD_ARRAY ? field->size : 0;
	if (!field->is_text || !mentions_char || !field->size || input.size > LONGEST_KERNEL_TEXT)
		return NULL;
	return source_input(source, input);
}

const struct input *source_context(struct hit_source *source, enum input_kind kind)
{
	const struct fetch *name = TASK_NAME;
	struct input input = { kind, "elapsed", .size = 8 };

	if (kind == INPUT_CPU || kind == INPUT_TID)
		input = (struct input){ kind, kind == INPUT_CPU ? "CPU" : "common_pid", .size = 4,
					.is_signed = true };
	else if (kind == INPUT_NAME)
		input = (struct input){ kind, "COMM", name, NAME_SIZE, .is_text = true };
	else if (kind == INPUT_TASK)
		input = (struct input){ kind, "task", name,
					.size = source->plan->system->kernel.word_size };
	return source_input(source, input);
}

const struct input *source_task_member(struct hit_source *source, const char *stem,
				       enum kernel_member member)
{
	return source_input(source, (struct input){ INPUT_FROM_TASK, stem, .size = 4,
						    .is_signed = true, .member = member });
}

const struct input *source_word(struct hit_source *source, const struct input *text, unsigned index)
{
	bool is_name = text->kind == INPUT_NAME;
	const struct fetch *fetch =
		LOAD(FIELD(is_name ? "task" : text->stem), (int64_t)WORD_SIZE * index);

	return source_input(source, (struct input){ is_name ? INPUT_FROM_TASK : INPUT_FETCH,
						    is_name ? "name" : text->stem, fetch,
						    .size = WORD_SIZE });
}

static const struct input *source_fetch(struct hit_source *source, const struct fetch *fetch)
{
	struct speller speller = plan_speller(source->plan, source->binding.site);

	fetch = speller_resolve(&speller, fetch);
	if (speller.obstacle || fetch_kind(fetch->type) == FETCH_STRING ||
	    fetch_length(fetch->type))
		return NULL;
	return source_input(source,
			    (struct input){ INPUT_FETCH, "arg", fetch, fetch_width(fetch->type),
					    .is_signed = fetch_kind(fetch->type) == FETCH_SIGNED });
}

bool source_argument(struct hit_source *source, const struct variant *variant, unsigned slot,
		     struct operand *operand)
{
	const struct fetch *fetch = slot < PROVIDER_SLOTS ? source->binding.sources[slot] : NULL;

	/* A provider may fill such a slot itself, or refuse it. */
	if (!fetch && source->binding.site.kind != SITE_TRACEPOINT)
		return false;
	if (!fetch || variant->outcome == OUTCOME_FAILURE) {
		*operand = operand_number(fetch ? -1 : 0);
		return true;
	}
	if (fetch->op == FETCH_CONSTANT) {
		*operand = operand_number(fetch->number);
		return true;
	}

	const struct input *input = fetch->op == FETCH_FIELD ? source_field(source, fetch->name)
							     : source_fetch(source, fetch);

	if (input)
		*operand = operand_of(input);
	if (input && variant->outcome == OUTCOME_SUCCESS)
		operand_narrow(operand, input->size, false);
	return input;
}

struct operand source_errno(struct hit_source *source, const struct variant *variant)
{
	if (variant->outcome != OUTCOME_FAILURE)
		return operand_number(0);

	struct operand error = failed_result(source);

	error.scale = -1;
	return error;
}

const struct condition *source_traced_cpus(struct hit_source *source)
{
	int64_t only = source->plan->program->options->cpu;

	if (only < 0)
		return condition_constant(true);

	struct operand cpu = operand_of(source_context(source, INPUT_CPU));

	return condition_between(&source->plan->arena, &cpu, only, only);
}

const struct probe *variant_probe(const struct variant *variant, int64_t number)
{
	return variant->by_number[(uint64_t)number < SYSCALL_NUMBERS ? number : OTHER_NUMBERS];
}

static bool is_chosen(const struct variant *variant, int number, const char *name)
{
	const struct probe *probe = variant->by_number[number];

	return probe && (!name || !strcmp(probe->function, name));
}

/* Lists the runs of numbers that differ from those with no name. */
const struct condition *variant_numbers(struct hit_source *source, const struct variant *variant,
					const char *name)
{
	struct arena *arena = &source->plan->arena;
	struct operand number = operand_of(source->number);
	bool has_others = is_chosen(variant, OTHER_NUMBERS, name);
	const struct condition *runs = condition_constant(false);

	for (int first = 0, end; first < SYSCALL_NUMBERS; first = end + 1) {
		for (end = first; is_chosen(variant, end, name) != has_others;)
			end++;
		runs = condition_or(arena, runs, condition_between(arena, &number, first, end - 1));
	}
	return has_others ? condition_not(arena, runs) : runs;
}
