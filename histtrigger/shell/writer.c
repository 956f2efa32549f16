#include "histtrigger/shell/writer.h"

#include <inttypes.h>

#include "backend-tracefs/arch/arch.h"
#include "dcore/base/text.h"
#include "dcore/format/conversion.h"
#include "dcore/output/layout.h"

enum {
	LINE_WIDTH = 90
};

int writer_refuse(struct writer *writer, struct loc loc, const char *reason, const char *advice)
{
	diag_error(writer->diag, loc, NULL, "a shell script cannot run this: %s", reason);
	if (advice)
		diag_note(writer->diag, NO_LOC, "%s", advice);
	return -1;
}

const char *writer_quote(struct writer *writer, const char *text)
{
	autofree char *self = xasprintf("%d", writer->plan->tracer_pid);
	autofree char *target = xasprintf("%d", writer->plan->target);
	STRBUF(out);

	while (*text) {
		bool is_self = text_starts_with(text, self);

		if (is_self || text_starts_with(text, target)) {
			strbuf_puts(&out, is_self ? "$$" : "${target}");
			text += strlen(is_self ? self : target);
			continue;
		}
		strbuf_puts(&out, strchr("\"$`\\", *text) ? "\\" : "");
		strbuf_putc(&out, *text++);
	}
	return arena_printf(writer->arena, "\"%s\"", strbuf_text(&out));
}

const char *writer_narrow(struct writer *writer, const char *number, unsigned size, bool is_signed)
{
	unsigned unused = 64 - 8 * size;

	if (!unused)
		return number;
	if (is_signed)
		return arena_printf(writer->arena, "(%s << %u >> %u)", number, unused, unused);
	return arena_printf(writer->arena, "(%s & %#" PRIx64 ")", number, UINT64_MAX >> unused);
}

static const char *constant(struct writer *writer, int64_t number)
{
	if (number == writer->plan->target)
		return "target";
	return number == INT64_MIN ? "(1 << 63)" : arena_printf(writer->arena, "%" PRId64, number);
}

const char *writer_number(struct writer *writer, const struct operand *operand, const char *input)
{
	if (operand->kind == OPERAND_NUMBER)
		return constant(writer, operand->offset);
	input = writer_narrow(writer, input, operand->size, operand->is_signed);
	if (operand_is_unscaled(operand))
		return input;
	return arena_printf(writer->arena, "(%s * %s + %s)", input,
			    constant(writer, operand->scale), constant(writer, operand->offset));
}

const char *writer_call_names(struct writer *writer, const struct variant *variant)
{
	int count = SYSCALL_NUMBERS;
	size_t index = 0, line_start = 0;
	STRBUF(list);

	while (count && variant->by_number[count - 1] == variant->by_number[SYSCALL_NUMBERS])
		count--;
	for (int number = 0; number < count; number++) {
		const struct probe *probe = variant->by_number[number];
		bool is_full = list.length - line_start > LINE_WIDTH;

		line_start = is_full ? list.length : line_start;
		strbuf_printf(&list, "%s%s", is_full ? " \\\n" : " ",
			      probe ? probe->function : "-");
	}
	while (index < writer->name_lists.count &&
	       strcmp(writer->name_lists.items[index], strbuf_text(&list)) != 0)
		index++;
	if (index == writer->name_lists.count) {
		vec_push(&writer->name_lists, arena_strdup(writer->arena, strbuf_text(&list)));
		strbuf_printf(&writer->definitions,
			      "# System calls, by number.\ncalls%zu=\"%s\"\n\n", index,
			      strbuf_text(&list));
	}
	return arena_printf(writer->arena, "calls%zu", index);
}

/* For a format in single quotes. */
static void add_plain_text(struct strbuf *format, const char *text)
{
	for (; *text; text++) {
		unsigned char byte = *text;

		if (byte == '\n' || byte == '%')
			strbuf_puts(format, byte == '%' ? "%%" : "\\n");
		else if (byte < ' ' || byte > '~' || strchr("'\\$`", byte))
			strbuf_printf(format, "\\%03o", byte);
		else
			strbuf_putc(format, (char)byte);
	}
}

static bool add_conversion(struct writer *writer, struct strbuf *format, struct strbuf *arguments,
			   const struct conversion *conversion, const struct word *word)
{
	bool is_text = word->type->kind == TYPE_STRING;
	char letter = conversion->letter;

	if (is_text && conversion->is_aggregated) {
		strbuf_puts(format, "%s");
		strbuf_printf(arguments, " %s", word->text);
		return true;
	}
	if (!strchr(is_text ? "s" : "diuxXo", letter) || strchr(conversion->flags, '\'') ||
	    conversion->width == FIELD_FROM_ARGUMENT ||
	    conversion->precision == FIELD_FROM_ARGUMENT)
		return false;
	if (letter == 'd' && !word->type->is_signed)
		letter = 'u';
	strbuf_printf(format, "%%%s%s%.0d%s%.0d%c", conversion->is_left_aligned ? "-" : "",
		      is_text ? "" : conversion->flags, conversion->width,
		      conversion->precision ? "." : "", conversion->precision, letter);
	if (is_text)
		strbuf_printf(arguments, " %s", word->text);
	else
		strbuf_printf(arguments, " $((%s))",
			      writer_narrow(writer, word->text, word->type->size,
					    letter == 'd' || letter == 'i'));
	return true;
}

int writer_printf(struct writer *writer, struct strbuf *out, const struct ir *action,
		  const struct word *words, const struct word *aggregated)
{
	STRBUF(format);
	STRBUF(arguments);

	for (size_t i = 0; i < action->format->count; i++) {
		const struct conversion *conversion = &action->format->conversions[i];

		add_plain_text(&format, conversion->prefix);
		if (!add_conversion(writer, &format, &arguments, conversion,
				    aggregated && conversion->is_aggregated ? aggregated : words++))
			return writer_refuse(
				writer, action->loc, "its printf lacks this conversion",
				"use %d, %i, %u, %x, %X, %o and %s, with fixed widths");
	}
	add_plain_text(&format, action->format->suffix);
	strbuf_printf(out, "\t\tprintf -- '%s'%s\n", strbuf_text(&format), strbuf_text(&arguments));
	return 0;
}

int writer_action(struct writer *writer, struct strbuf *out, const struct ir *action,
		  const struct word *words)
{
	bool quiet = writer->plan->program->options->quiet;

	if (action->action == ACTION_PRINTF)
		return writer_printf(writer, out, action, words, NULL);
	if (words->type->kind == TYPE_STRING)
		strbuf_printf(out,
			      quiet ? "\t\tprintf '%%%.0ds' %s\n" : "\t\tprintf '  %%-%ds' %s\n",
			      quiet ? 0 : TRACED_TEXT_WIDTH, words->text);
	else
		strbuf_printf(out, "\t\tprintf '%s%%%.0d%c' $((%s))\n", quiet ? "" : " ",
			      quiet ? 0 : layout_trace_digits(words->type->size),
			      words->type->is_signed ? 'd' : 'u', words->text);
	return 0;
}

void writer_begin_record(struct writer *writer, struct strbuf *out, const char *cpu,
			 const struct probe *probe)
{
	autofree char *name = xasprintf("%s:%s", probe->function, probe->name);

	if (writer->plan->program->options->quiet)
		return;
	writer->uses[SCRIPT_HEADING] = true;
	strbuf_printf(out, "\t\trecord %s %" PRIu32 " %s\n", cpu, probe->id,
		      writer_quote(writer, name));
}

void writer_end_record(struct writer *writer, struct strbuf *out)
{
	if (!writer->plan->program->options->quiet)
		strbuf_puts(out, "\t\techo\n");
}
