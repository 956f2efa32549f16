/* tables.c - the commands that read an aggregation's tables and print it. */
#include <inttypes.h>

#include "dcore/aggregate/histogram.h"
#include "dcore/aggregate/tally.h"
#include "dcore/output/layout.h"
#include "histtrigger/shell/writer.h"

static const char *const cell_names[MOST_COLUMNS] = { "a", "b", "c" };

/* The LOW, STEP and LAST of parts/buckets.sh. */
static const char *bucket_shape(struct writer *writer, const struct aggregation *aggregation)
{
	bool is_linear = aggregation->function == AGG_LQUANTIZE;
	struct histogram histogram;

	histogram_init(&histogram, writer->arena, aggregation);
	return arena_printf(writer->arena, "%" PRId64 " %" PRId64 " %zu",
			    is_linear ? aggregation->low : 0, is_linear ? aggregation->step : 0,
			    histogram.bucket_count - 1);
}

static void write_rows_call(struct writer *writer, struct strbuf *out,
			    const struct hist_counter *counter)
{
	const char *names = NULL;
	char kinds[MOST_COLUMNS + 2] = "n";

	for (unsigned i = 0; i < counter->column_count; i++)
		kinds[i] =
			counter->columns[i].input && counter->columns[i].input->is_text ? 't' : 'n';
	for (size_t i = 0;
	     counter->aggregation && counter->keys && i < counter->aggregation->key_count; i++) {
		if (counter->keys[i].operand.kind != OPERAND_CALL)
			continue;
		kinds[counter->keys[i].column] = 'c';
		names = writer_call_names(writer, counter->variant);
	}
	writer->uses[SCRIPT_ROWS] = true;
	writer->uses[SCRIPT_CALLS] |= names != NULL;
	writer->uses[SCRIPT_TEXT] |= counter_text_columns(counter) > 0;
	writer->uses[SCRIPT_ESCAPES] = writer->uses[SCRIPT_CALLS] || writer->uses[SCRIPT_TEXT];
	writer->uses[SCRIPT_EXTREMES] |= counter_has_extreme(counter);
	strbuf_printf(out, "\trows %s %s %s%s", writer_quote(writer, counter->path),
		      writer_quote(writer, counter->tag), kinds,
		      counter_has_extreme(counter) ? "m" : "");
	if (names)
		strbuf_printf(out, " \"$%s\"", names);
}

static void write_key(struct writer *writer, struct strbuf *out, const struct key_rule *rule)
{
	const char *cell = cell_names[rule->column];

	writer->uses[SCRIPT_TRACED_TEXT] |= rule->operand.kind == OPERAND_TEXT;
	strbuf_puts(out, "\t\t");
	if (rule->operand.kind == OPERAND_STRING) {
		strbuf_puts(out, "printf %s '");
		for (size_t i = 0;
		     rule->operand.text[i] && i < longest_string(writer->plan->program->options);
		     i++)
			strbuf_printf(out, "\\0%03o", (unsigned char)rule->operand.text[i]);
		strbuf_puts(out, ".'\n");
	} else if (rule->words) {
		writer->uses[SCRIPT_NAME] = true;
		strbuf_printf(out, "name $((%s)) $((%s)) && printf .\n", cell,
			      cell_names[rule->column + 1]);
	} else if (rule->operand.kind == OPERAND_TEXT || rule->operand.kind == OPERAND_CALL) {
		strbuf_printf(out, "printf %%s \"${%s%%.}%s.\"\n", cell,
			      rule->ends_in_space ? "\\\\0040" : "");
	} else {
		writer->uses[SCRIPT_KEY] = true;
		strbuf_printf(out, "key $((%s))\n", writer_number(writer, &rule->operand, cell));
	}
}

/* What reader.c does, in the shell's arithmetic. */
static const char *row_value(struct writer *writer, const struct hist_counter *counter)
{
	const char *cell = cell_names[counter->value_column];

	switch (counter->reading) {
	case READ_LOG2:
		return arena_printf(writer->arena, "%s(1 << ((%s - 1) & 63))",
				    counter->value.scale < 0 ? "-" : "", cell);
	case READ_MAX:
		return "(v ^ 1 << 63)";
	case READ_MIN:
		return "(9223372036854775807 - v)";
	default:
		return writer_number(writer, &counter->value, cell);
	}
}

static void write_amounts(struct writer *writer, struct strbuf *out,
			  const struct hist_counter *counter)
{
	const struct aggregation *aggregation = counter->aggregation;
	const char *value = row_value(writer, counter), *cell = cell_names[counter->value_column];

	if (aggregation_is_distribution(aggregation))
		strbuf_printf(out, "\t\tbucket $((%s)) %s\n\t\techo \" $n $low\"\n", value,
			      bucket_shape(writer, aggregation));
	else if (aggregation->function == AGG_COUNT)
		strbuf_printf(out, "\t\techo \" %s$n\"\n", counter->corrects ? "-" : "");
	else if (counter->reading == READ_WIDE_SUM)
		strbuf_printf(out, "\t\techo \" $n $((v - %s * n)) $(((%s >> 32) * n))\"\n", cell,
			      cell);
	else if (counter->reading == READ_SUM)
		strbuf_printf(out, "\t\techo \" $n $((v * %" PRId64 " + n * %" PRId64 ")) 0\"\n",
			      counter->value.scale, counter->value.offset);
	else if (aggregation->function == AGG_AVG)
		strbuf_printf(out,
			      "\t\techo \" $n $(((%s & 0xffffffff) * n)) $(((%s >> 32) * n))\"\n",
			      value, value);
	else
		strbuf_printf(out, "\t\techo \" $n $((%s%s)) 0\"\n", value,
			      aggregation->function == AGG_SUM ? " * n" : "");
}

static void write_counter(struct writer *writer, struct strbuf *out,
			  const struct hist_counter *counter)
{
	write_rows_call(writer, out, counter);
	if (counter->reading == READ_LOST) {
		strbuf_puts(out, " | while read -r _ _ _ n _; do\n"
				 "\t\techo \"$0: $n aggregation drops (a table cannot show their "
				 "string)\" >&2\n\tdone\n");
		return;
	}
	strbuf_puts(out, " | while read -r a b c n v; do\n\t\tprintf k\n");
	for (size_t i = 0; i < counter->aggregation->key_count; i++)
		write_key(writer, out, &counter->keys[i]);
	write_amounts(writer, out, counter);
	strbuf_puts(out, "\tdone\n");
}

static int write_counters(struct writer *writer, struct strbuf *out,
			  const struct aggregation *aggregation)
{
	strbuf_puts(out, "\t{\n");

	size_t start = out->length;

	vec_each(each, &writer->pushdown->counters) {
		const struct hist_counter *counter = *each;

		if (counter->aggregation != aggregation)
			continue;
		if (counter_text_columns(counter) > 1)
			return writer_refuse(writer, aggregation->loc,
					     "it cannot tell two strings in a row apart",
					     "use fewer keys");
		write_counter(writer, out, counter);
	}
	strbuf_puts(out, out->length == start ? "\t:\n\t}" : "\t}");
	return 0;
}

static void write_merge(struct writer *writer, struct strbuf *out,
			const struct aggregation *aggregation)
{
	if (aggregation_is_distribution(aggregation)) {
		writer->uses[SCRIPT_BUCKETS] = true;
		strbuf_printf(out, " | spread %s", bucket_shape(writer, aggregation));
	} else if (aggregation->function == AGG_COUNT) {
		writer->uses[SCRIPT_COUNTS] = true;
		strbuf_puts(out, " | merge_counts");
	} else {
		writer->uses[SCRIPT_MERGE] = true;
		writer->uses[SCRIPT_AVERAGES] |= aggregation->function == AGG_AVG;
		strbuf_printf(out, " | merge %s", aggregating_function_name(aggregation->function));
	}
}

static struct word *write_key_reading(struct writer *writer, struct strbuf *out,
				      const struct aggregation *aggregation)
{
	struct word *words = arena_array(writer->arena, struct word, aggregation->key_count);

	if (aggregation->key_count)
		strbuf_puts(out, "\t\tkeys=${keys#k}\n");
	for (size_t i = 0; i < aggregation->key_count; i++) {
		bool is_text = aggregation->key_types[i]->kind == TYPE_STRING;

		if (is_text)
			strbuf_printf(out, "\t\tk%zu=$(printf %%b. \"${keys%%%%.*}\")", i);
		else
			strbuf_printf(out, "\t\tk%zu=${keys%%%%.*} && k%zu=${k%zu#*:}", i, i, i);
		strbuf_puts(out, " keys=${keys#*.}\n");
		words[i] = (struct word){ arena_printf(writer->arena,
						       is_text ? "\"${k%zu%%.}\"" : "k%zu", i),
					  aggregation->key_types[i] };
	}
	return words;
}

static void write_plain_row(struct writer *writer, struct strbuf *out,
			    const struct aggregation *aggregation, const struct word *keys,
			    const struct word *value)
{
	for (const struct word *key = keys; key < keys + aggregation->key_count; key++) {
		unsigned size = key->type->size;

		if (key->type->kind == TYPE_STRING)
			strbuf_printf(out, "\t\tprintf '  %%-%ds' %s\n", KEY_TEXT_WIDTH, key->text);
		else
			strbuf_printf(
				out, "\t\tprintf ' %%%dd' $((%s))\n", layout_key_digits(size),
				writer_narrow(writer, key->text, size, size >= sizeof(int32_t)));
	}
	if (aggregation_is_distribution(aggregation))
		strbuf_printf(out, "\t\tprintf '%%s\\n' %s\n", value->text);
	else
		strbuf_puts(out, "\t\tprintf ' %16d\\n' \"$value\"\n");
}

int write_aggregation(struct writer *writer, struct strbuf *out,
		      const struct aggregation *aggregation, const struct ir *printa)
{
	static const struct type text = { .kind = TYPE_STRING };
	struct word value = { "value", type_integer(8, true) };
	bool has_format = printa && printa->format;

	strbuf_printf(out, "\t# @%s\n%s", aggregation->name,
		      printa && !has_format ? "\techo\n" : "");
	if (write_counters(writer, out, aggregation) < 0)
		return -1;
	write_merge(writer, out, aggregation);
	strbuf_puts(out, " | while read -r _ keys value; do\n");

	struct word *keys = write_key_reading(writer, out, aggregation);

	if (aggregation_is_distribution(aggregation)) {
		strbuf_printf(out, "\t\tvalue=$(bars \"$value\" %s && echo .)\n",
			      bucket_shape(writer, aggregation));
		value = (struct word){ "\"${value%.}\"", &text };
	}
	if (!has_format)
		write_plain_row(writer, out, aggregation, keys, &value);
	else if (writer_printf(writer, out, printa, keys, &value) < 0)
		return -1;
	strbuf_puts(out, "\tdone\n");
	return 0;
}

void write_drop_checks(struct writer *writer, struct strbuf *out)
{
	vec_each(each, &writer->pushdown->counters) {
		const struct hist_counter *counter = *each, *start = counter->departures;

		if (start) {
			writer->uses[SCRIPT_CHAIN] = true;
			strbuf_printf(out, "\tarrived %s %s %s %s\n",
				      writer_quote(writer, start->path),
				      writer_quote(writer, start->tag),
				      writer_quote(writer, counter->path),
				      writer_quote(writer, counter->tag));
		} else if (!counter->aggregation) {
			write_rows_call(writer, out, counter);
			strbuf_puts(out, " > /dev/null\n");
		}
	}
}
