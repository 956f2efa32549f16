#include "cli/tools/tool.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r"

static const char *const type_names[] = {
	[PARAMETER_INT] = "int",	   [PARAMETER_STRING] = "string",
	[PARAMETER_DURATION] = "duration", [PARAMETER_PROCESS] = "process",
	[PARAMETER_COMMAND] = "command",   [PARAMETER_CONDITION] = "condition",
	[PARAMETER_TEXT] = "text",	   [PARAMETER_OPTION] = "option",
	[PARAMETER_LISTING] = "listing",   [PARAMETER_FORMATS] = "formats",
};

struct reader {
	struct tool *tool;
	struct arena *arena;
	struct diag *diag;
	struct loc loc;
	char *rest; /* of a copy of the line */
};

static char *next_word(struct reader *reader)
{
	char *word = reader->rest + strspn(reader->rest, BLANKS);
	char *end = word + strcspn(word, BLANKS);

	reader->rest = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

static int expected(const struct reader *reader, const char *what)
{
	return diag_error(reader->diag, reader->loc, "D_PRAGMA_MALFORM", "expected %s", what);
}

static bool is_name(const char *word)
{
	const char *end = word;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return *word && !*end && !isdigit((unsigned char)*word);
}

/* NAME, NAME:TYPE or NAME:TYPE=DEFAULT. */
static int read_constant(struct reader *reader, struct parameter *parameter)
{
	char *preset = next_word(reader), *type = strsep(&preset, "=");

	parameter->name = strsep(&type, ":");
	parameter->preset = !preset && parameter->letter ? "" : preset;
	for (size_t i = PARAMETER_INT; type && i < COUNT_OF(type_names); i++)
		if (!strcmp(type, type_names[i]))
			parameter->type = i;
	if (!is_name(parameter->name))
		return expected(reader, "the name of a constant");
	if (parameter->type == PARAMETER_SWITCH && (type || preset || !parameter->letter))
		return expected(reader, "NAME:TYPE, with int, string, duration, process, command, "
					"condition, text, option, listing or formats");
	if (!takes_value(parameter) && (preset || !parameter->letter))
		return expected(reader, "this type on a flag, with no default");
	return 0;
}

static int read_parameter(struct reader *reader, bool is_flag)
{
	struct parameter *parameter = arena_new(reader->arena, struct parameter), **last;

	if (is_flag) {
		const char *flag = next_word(reader);

		if (flag[0] != '-' || !isalpha((unsigned char)flag[1]) || flag[2])
			return expected(reader, "a flag of one letter, such as -v");
		parameter->letter = flag[1];
	}
	if (read_constant(reader, parameter) < 0)
		return -1;
	parameter->help = reader->rest;
	for (last = &reader->tool->parameters; *last; last = &(*last)->next)
		if (!strcmp((*last)->name, parameter->name) ||
		    (is_flag && (*last)->letter == parameter->letter))
			return expected(reader, "a letter and a name that are not yet taken");
	*last = parameter;
	return 0;
}

static int read_flags(struct reader *reader, const char **letters)
{
	const char *flags = next_word(reader), *end = flags + (*flags == '-');

	while (isalpha((unsigned char)*end))
		end++;
	if (*flags != '-' || end == flags + 1 || *end)
		return expected(reader, "a group of flags, such as -HP");
	*letters = flags + 1;
	return 0;
}

static int read_line(struct reader *reader)
{
	struct tool *tool = reader->tool;

	if (strcmp(next_word(reader), "#pragma") != 0 || strcmp(next_word(reader), "tool") != 0)
		return 0;

	const char *kind = next_word(reader);

	if (!strcmp(kind, "flag") || !strcmp(kind, "operand"))
		return read_parameter(reader, *kind == 'f');
	if (!strcmp(kind, "always"))
		return read_flags(reader, &tool->always);
	if (!strcmp(kind, "no-incident") && *reader->rest)
		return read_flags(reader, &tool->no_incident);
	if (!strcmp(kind, "no-incident"))
		tool->no_incident = "";
	else if (!strcmp(kind, "summary"))
		tool->summary = reader->rest;
	else if (!strcmp(kind, "note"))
		tool->notes = arena_printf(reader->arena, "%s%s\n", tool->notes, reader->rest);
	else
		return expected(reader, "summary, note, flag or operand, or always or no-incident, "
					"after #pragma tool");
	return 0;
}

int tool_read(struct tool *tool, struct arena *arena, struct diag *diag)
{
	struct reader reader = { tool, arena, diag, { tool->name, NULL, 0, 1 }, NULL };

	tool->notes = tool->always = "";
	for (const char *line = tool->text; *line;) {
		const char *end = strchrnul(line, '\n');

		reader.loc.line_start = line;
		reader.loc.line++;
		reader.rest = arena_strndup(arena, line, strcspn(line, "\r\n"));
		if (read_line(&reader) < 0)
			return -1;
		line = *end ? end + 1 : end;
	}
	if (!tool->summary)
		return diag_fail(diag, "%s has no #pragma tool summary; run a plain script with -s",
				 tool->name);
	return 0;
}

/* If the error is about a type, its note says why. */
void tool_give_reason(const struct diag *failure, struct strbuf *out)
{
	const char *text = strbuf_text(&failure->text);
	const char *note = strstr(text, "\nnote: ");
	const char *reason = strstr(text, ": ");

	reason = reason ? reason + strlen(": ") : text;
	if (failure->tag && *reason == '[')
		reason += strlen(failure->tag) + strlen("[] ");
	if (note && failure->tag && strcmp(failure->tag, "D_PDESC_ZERO") != 0)
		reason = note + strlen("\nnote: ");

	const char *end = strchrnul(reason, '\n'), *advice = strstr(reason, " (to record it");

	strbuf_add(out, reason, (advice && advice < end ? advice : end) - reason);
}

static void describe(struct strbuf *help, const struct parameter *parameter)
{
	STRBUF(form);

	if (parameter->letter)
		strbuf_printf(&form, "-%c ", parameter->letter);
	if (takes_value(parameter))
		strbuf_puts(&form, parameter->name);
	strbuf_printf(help, "  %-13s %s", strbuf_text(&form), parameter->help);
	if (parameter->preset && *parameter->preset)
		strbuf_printf(help, " (default %s)", parameter->preset);
	strbuf_putc(help, '\n');
}

const char *tool_help(const struct tool *tool, struct arena *arena)
{
	STRBUF(usage);
	STRBUF(rows);

	for (const struct parameter *each = tool->parameters; each; each = each->next) {
		if (!each->letter)
			strbuf_printf(&usage, each->preset ? " [%s]" : " %s", each->name);
		describe(&rows, each);
	}
	if (*tool->always)
		strbuf_printf(&rows, "  -%-12s accepted, for what is always done here\n",
			      tool->always);
	return arena_printf(
		arena,
		"Usage: dtracefs %s [FLAG]...%s\n%s.\n%s%s"
		"Every tool takes --duration SECONDS, -x NAME=VALUE, and long flags such as\n"
		"--record FILE and --replay FILE. dtracefs tools NAME prints a tool's source.\n",
		tool->name, strbuf_text(&usage), tool->summary, strbuf_text(&rows), tool->notes);
}
