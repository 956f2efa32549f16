#include "histtrigger/lower/counter.h"

#include <inttypes.h>
#include <math.h>

enum {
	FEW_VALUES = 4096, /* so few that each may have a row */
	POWERS_OF_TWO = 64
};

struct maker {
	struct translator *translator;
	struct hit_source *source;
	struct arena *arena;
	const struct ir *statement;
	counter_list *counters;
	bool packs_text; /* short text is keyed on as integers */
	bool overflows;	 /* some table needs too many keys */
};

static unsigned add_column(struct maker *maker, struct hist_counter *counter, struct column column)
{
	for (unsigned i = 0; i < counter->column_count; i++)
		if (counter->columns[i].input == column.input &&
		    counter->columns[i].style == column.style)
			return i;
	if (counter->column_count == MOST_COLUMNS ||
	    (!column.input && column.style != COLUMN_CONTEXT)) {
		maker->overflows = true;
		return 0;
	}
	counter->columns[counter->column_count] = column;
	return counter->column_count++;
}

static bool is_keyed_on(const struct hist_counter *counter, const struct input *input)
{
	for (unsigned i = 0; i < counter->column_count; i++)
		if (counter->columns[i].input == input)
			return true;
	return false;
}

/* A cast hides values that the table still tells apart. */
static struct column plain_column(const struct operand *operand)
{
	struct column column = { .input = operand->input };

	if (operand->kind == OPERAND_CALL)
		column.most_values = SYSCALL_NUMBERS;
	else if (operand->kind == OPERAND_SCALAR && operand->size == operand->input->size)
		column.most_values = (uint64_t)operand->high - operand->low + 1;
	return column;
}

static void add_key(struct maker *maker, struct hist_counter *counter, struct key_rule *key)
{
	const struct input *input = key->operand.input;

	if (operand_is_constant(&key->operand))
		return;
	if (!input->is_text || !maker->packs_text || input->size != NAME_SIZE) {
		key->column = add_column(maker, counter, plain_column(&key->operand));
		return;
	}
	key->words = NAME_SIZE / WORD_SIZE;
	key->column = add_column(maker, counter,
				 (struct column){ .input = source_word(maker->source, input, 0) });
	add_column(maker, counter,
		   (struct column){ .input = source_word(maker->source, input, 1) });
}

/* NULL if no event could reach it. */
static struct hist_counter *add_counter(struct maker *maker, const struct hist_counter *model,
					const struct condition *when, enum reading reading)
{
	when = condition_and(maker->arena, model->when, when);
	if (when->kind == CONDITION_FALSE)
		return NULL;

	struct hist_counter *counter = arena_copy(maker->arena, model, sizeof(*model));

	counter->when = when;
	counter->reading = reading;
	return vec_push(maker->counters, counter);
}

static struct hist_counter *add_keyed(struct maker *maker, const struct hist_counter *model,
				      const struct condition *when, enum reading reading,
				      struct column column)
{
	struct hist_counter *counter = add_counter(maker, model, when, reading);

	column.input = model->value.input;
	if (counter)
		counter->value_column = add_column(maker, counter, column);
	return counter;
}

static void add_constant(struct maker *maker, const struct hist_counter *model,
			 const struct condition *when, int64_t value)
{
	struct hist_counter *counter = add_counter(maker, model, when, READ_CONSTANT);

	if (counter)
		counter->value = operand_number(value);
}

static const struct condition *between(struct maker *maker, const struct hist_counter *model,
				       int64_t low, int64_t high)
{
	return condition_between(maker->arena, &model->value, low, high);
}

/* Two bits differ somewhere in their positions, so one of these masks has just one of them. */
static const struct condition *has_two_bits(struct maker *maker, const struct operand *value)
{
	static const uint64_t masks[] = { 0x5555555555555555, 0x3333333333333333,
					  0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff,
					  0x0000ffff0000ffff, 0x00000000ffffffff };
	struct arena *arena = maker->arena;
	uint64_t used = UINT64_MAX >> __builtin_clzll(value->high);
	const struct condition *any = condition_constant(false);

	for (size_t i = 0; i < COUNT_OF(masks); i++)
		any = condition_or(
			arena, any,
			condition_and(arena, condition_any_bit(arena, value, used & masks[i]),
				      condition_any_bit(arena, value, used & ~masks[i])));
	return any;
}

/* The kernel rounds up to a power of two, and takes every negative number for a huge one. */
static void add_quantize(struct maker *maker, const struct hist_counter *model)
{
	struct arena *arena = maker->arena;
	const struct condition *natural = between(maker, model, 0, INT64_MAX);
	const struct condition *rounded = has_two_bits(maker, &model->value);
	const struct column log2 = { .style = COLUMN_LOG2, .most_values = POWERS_OF_TWO };
	const struct column powers = { .most_values = POWERS_OF_TWO };

	add_keyed(maker, model, condition_and(arena, natural, rounded), READ_LOG2, log2);
	add_keyed(maker, model, condition_and(arena, natural, condition_not(arena, rounded)),
		  READ_COLUMN, powers);

	struct hist_counter *negative =
		add_keyed(maker, model, condition_not(arena, natural), READ_LOG2, log2);

	if (negative) {
		negative->arithmetic = "1-";
		negative->value.scale = -1;
	}
}

/* The kernel's buckets are unsigned, start at 0, and have no end. */
static void add_lquantize(struct maker *maker, const struct hist_counter *model)
{
	int64_t low = model->aggregation->low, step = model->aggregation->step;
	int64_t top = low + ((uint64_t)model->aggregation->high - low) / step * step;
	bool is_aligned = low >= 0 && low % step == 0;
	uint64_t span = (uint64_t)top - low;
	struct column column = { .style = COLUMN_BUCKETS,
				 .width = step,
				 .most_values = span / step };

	/* Every event has a thread id of its own, so a relay cannot pass on a shifted one. */
	if (!is_aligned && (span <= FEW_VALUES || model->value.input->kind == INPUT_TID))
		column = (struct column){ .most_values = span };

	struct hist_counter *inner =
		add_keyed(maker, model, between(maker, model, low, top - 1), READ_COLUMN, column);

	if (inner && !is_aligned && column.style == COLUMN_BUCKETS) {
		inner->arithmetic = arena_printf(maker->arena, "%" PRIu64 "+", -(uint64_t)low);
		inner->value.size = sizeof(int64_t);
		inner->value.offset = low;
	}
	if (low != INT64_MIN)
		add_constant(maker, model, between(maker, model, INT64_MIN, low - 1), low - 1);
	add_constant(maker, model, between(maker, model, top, INT64_MAX), top);
}

/* The kernel compares and then stores, so nothing that can run meanwhile may share the row. */
static void add_extreme(struct maker *maker, const struct hist_counter *model, enum reading reading)
{
	struct hist_counter *counter = add_counter(maker, model, model->when, reading);

	add_column(maker, counter,
		   (struct column){ .input = source_context(maker->source, INPUT_CPU) });
	if (!source_is_syscall(maker->source))
		add_column(maker, counter,
			   (struct column){ .style = COLUMN_CONTEXT, .most_values = CONTEXTS });
}

/* A table computes on whole fields, so a cast that can change the value needs a fetch. */
static bool make_whole(struct maker *maker, struct operand *value)
{
	const struct input *input = value->input;

	if (value->size == input->size &&
	    (value->size == 8 || value->is_signed == input->is_signed))
		return true;
	if (input->kind != INPUT_FIELD && input->kind != INPUT_FETCH)
		return false;
	value->input = source_input(maker->source,
				    (struct input){ INPUT_FETCH, input->stem,
						    input->fetch ?: FIELD(input->stem), value->size,
						    .is_signed = value->is_signed });
	return value->input;
}

static bool refuse(struct maker *maker, const char *reason, const char *advice)
{
	return obstruct(maker->translator->obstacle, maker->statement->loc, reason, advice);
}

static bool add_for_function(struct maker *maker, struct hist_counter model)
{
	enum aggregating_function function = model.aggregation->function;
	struct operand *value = &model.value;

	if (value->kind == OPERAND_NUMBER) {
		add_counter(maker, &model, model.when, READ_CONSTANT);
		return true;
	}
	if (is_keyed_on(&model, value->input) || value->input->kind == INPUT_CPU ||
	    (function != AGG_SUM && (uint64_t)value->high - value->low < FEW_VALUES)) {
		add_keyed(maker, &model, model.when, READ_COLUMN, plain_column(value));
		return true;
	}
	if (!make_whole(maker, value) || (function != AGG_SUM && !operand_is_unscaled(value)))
		return refuse(maker, "only sum() can take a value that is computed",
			      "aggregate the value as it is");
	if (function == AGG_QUANTIZE)
		add_quantize(maker, &model);
	else if (function == AGG_LQUANTIZE)
		add_lquantize(maker, &model);
	else if (function == AGG_MIN || function == AGG_MAX)
		add_extreme(maker, &model, function == AGG_MAX ? READ_MAX : READ_MIN);
	else if (function == AGG_AVG && value->size == 8 && value->input->kind != INPUT_ELAPSED)
		add_keyed(maker, &model, model.when, READ_WIDE_SUM,
			  (struct column){ .style = COLUMN_BUCKETS, .width = HIGH_HALF });
	else
		add_counter(maker, &model, model.when, READ_SUM);
	return true;
}

/*
 * Text is printed raw and padded with spaces, so a filter has to say whether it ends in one. The
 * brackets keep the kernel from matching at the end of the array instead of the text.
 */
static bool add_for_text(struct maker *maker, struct hist_counter model, size_t index)
{
	size_t count = model.aggregation->key_count;
	struct arena *arena = maker->arena;

	while (index < count &&
	       (model.keys[index].operand.kind != OPERAND_TEXT || model.keys[index].words))
		index++;
	if (index == count)
		return add_for_function(maker, model);

	const struct input *input = model.keys[index].operand.input;
	const struct condition *spaced = condition_text_matches(arena, input, "*[ ]");
	const struct condition *unreadable = condition_text_matches(arena, input, "*[ ][ ]");

	if (!is_short_text(input))
		unreadable = condition_or(arena, unreadable,
					  condition_text_matches(arena, input, "*[}] hitcount:*"));
	add_counter(maker,
		    &(struct hist_counter){ model.aggregation, model.variant, .when = model.when },
		    unreadable, READ_LOST);
	model.when = condition_and(arena, model.when, condition_not(arena, unreadable));

	struct hist_counter other = model;

	other.keys = arena_copy(arena, model.keys, count * sizeof(*model.keys));
	other.keys[index].ends_in_space = true;
	other.when = condition_and(arena, model.when, spaced);
	model.when = condition_and(arena, model.when, condition_not(arena, spaced));
	return add_for_text(maker, model, index + 1) && add_for_text(maker, other, index + 1);
}

static bool add_all(struct maker *maker, struct hist_counter model)
{
	size_t count = model.aggregation->key_count, long_texts = 0;

	model.keys = arena_copy(maker->arena, model.keys, count * sizeof(*model.keys));
	for (size_t i = 0; i < count; i++)
		add_key(maker, &model, &model.keys[i]);
	if (maker->overflows)
		return true;
	for (unsigned i = 0; i < model.column_count; i++)
		long_texts +=
			model.columns[i].input->is_text && !is_short_text(model.columns[i].input);
	if (long_texts > 1)
		return refuse(maker, "a table can have only one long string as a key", NULL);
	return add_for_text(maker, model, 0);
}

static bool translate_statement(struct maker *maker, struct hist_counter *model)
{
	const struct ir *statement = maker->statement;
	size_t count = model->aggregation->key_count;

	if (model->aggregation->function == AGG_STDDEV)
		return refuse(maker, "the kernel's sum of squares is too narrow for stddev()",
			      NULL);
	if (model->aggregation->function == AGG_LLQUANTIZE)
		return refuse(maker, "the kernel has no buckets like llquantize()'s",
			      "use quantize() or lquantize()");
	if (statement->operand_count > count + 1)
		return refuse(maker, "a table counts each event once", "leave the increment out");
	model->keys = arena_array(maker->arena, struct key_rule, count);
	for (size_t i = 0; i < count; i++)
		if (!translate_value(maker->translator, statement->operands[i],
				     &model->keys[i].operand))
			return false;
	return statement->operand_count == count ||
	       translate_value(maker->translator, statement->operands[count], &model->value);
}

bool counters_make(struct translator *translator, const struct ir *statement,
		   const struct condition *when, counter_list *counters)
{
	struct plan *plan = translator->source->plan;
	struct maker maker = { translator, translator->source, &plan->arena, statement,
			       .counters = counters };
	struct hist_counter model = { statement->aggregation, translator->variant, .when = when };
	size_t before = counters->count;

	if (!translate_statement(&maker, &model))
		return false;
	for (int packs = !system_lacks(plan->system, FEATURE_EPROBE); packs >= 0; packs--) {
		counters->count = before;
		maker.packs_text = packs;
		maker.overflows = false;
		if (when->kind != CONDITION_FALSE && !add_all(&maker, model))
			return false;
		if (!maker.overflows)
			return true;
	}
	return refuse(&maker,
		      "a table has at most three keys, and any function but count() and sum() "
		      "may need some of them",
		      "use fewer keys");
}

input_set counter_inputs(const struct hist_counter *counter)
{
	input_set inputs = input_bit(counter->value.input);

	for (unsigned i = 0; i < counter->column_count; i++)
		inputs |= input_bit(counter->columns[i].input);
	return inputs;
}

unsigned counter_text_columns(const struct hist_counter *counter)
{
	unsigned count = 0;

	for (unsigned i = 0; i < counter->column_count; i++)
		count += counter->columns[i].input && counter->columns[i].input->is_text;
	return count;
}

static bool is_cpu(const struct column *column)
{
	return column->input && column->input->kind == INPUT_CPU;
}

bool counter_is_keyed_on_cpu(const struct hist_counter *counter)
{
	for (unsigned i = 0; i < counter->column_count; i++)
		if (is_cpu(&counter->columns[i]))
			return true;
	return false;
}

static double most_values(const struct column *column, int cpu_count)
{
	if (is_cpu(column))
		return cpu_count;
	return column->most_values ? (double)column->most_values : INFINITY;
}

double counter_most_rows(const struct hist_counter *counter, int cpu_count)
{
	double rows = 1;

	for (unsigned i = 0; i < counter->column_count; i++)
		rows *= most_values(&counter->columns[i], cpu_count);
	return rows;
}
