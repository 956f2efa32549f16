#include "cli/tools/command.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "cli/input/sources.h"
#include "cli/tools/toolkit.h"
#include "dcore/base/text.h"

enum {
	OPERAND = 1,
	FLAG_DURATION,
	FLAG_OF_DTRACEFS,
};

struct command {
	struct tool tool;
	struct arena *arena;
	struct diag *diag;
	int argc;
	char **argv;
	struct strbuf short_flags;
	VEC(struct option) long_flags;
	VEC(const char *) words; /* of the plain command line */
	struct strbuf prelude;	 /* D: the constants, and the clause that ends the run */
	bool wants_help, lists, replays;
	const char *open_flags; /* the letters of those that are variables, or NULL */
	bool is_sample;		/* it needs no operands */
};

static int misuse(const struct command *command, const char *problem, const char *word)
{
	return diag_fail(command->diag, "%s %s (dtracefs %s --help lists the flags)", problem, word,
			 command->tool.name);
}

static void add_flag(struct command *command, const char *flag, const char *value)
{
	vec_push(&command->words, flag);
	if (value)
		vec_push(&command->words, value);
}

/* With a letter of 0, the first operand that has not been given. */
static struct parameter *find_parameter(const struct command *command, int letter)
{
	struct parameter *each = command->tool.parameters;

	while (each && (each->letter != letter || (!letter && each->given)))
		each = each->next;
	return each;
}

/* The first of two equal letters counts, so the tool's hide -h and -x. */
static void list_flags(struct command *command)
{
	strbuf_puts(&command->short_flags, "-:");
	for (const struct parameter *each = command->tool.parameters; each; each = each->next)
		if (each->letter)
			strbuf_printf(&command->short_flags, "%c%s", each->letter,
				      takes_value(each) ? ":" : "");
	strbuf_printf(&command->short_flags, "%shx:", command->tool.always);
	for (const struct option *flag = long_flags; flag->name; flag++)
		vec_push(&command->long_flags,
			 (struct option){ flag->name, flag->has_arg, NULL, FLAG_OF_DTRACEFS });
	vec_push(&command->long_flags,
		 (struct option){ "duration", required_argument, NULL, FLAG_DURATION });
	vec_push(&command->long_flags, (struct option){ 0 });
}

static int read_number(const char *name, const char *text, long least, long *number,
		       struct diag *diag)
{
	char *end;

	*number = strtol(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || *number < least || *number > INT_MAX)
		return diag_fail(diag, "%s is a whole number from %ld to %d, not '%s'", name, least,
				 INT_MAX, text);
	return 0;
}

int tool_add_duration(struct strbuf *program, const char *name, const char *seconds,
		      struct diag *diag)
{
	long number;

	if (read_number(name, seconds, 1, &number, diag) < 0)
		return -1;
	strbuf_printf(program, "tick-%lds { exit(0); }\n", number);
	return 0;
}

/* All that is left of the command line, quoted so that -c splits it into the same words. */
static const char *take_rest(struct command *command, const char *first)
{
	STRBUF(line);

	for (const char *word = first; word;
	     word = optind < command->argc ? command->argv[optind++] : NULL) {
		strbuf_putc(&line, '\'');
		for (; *word; word++)
			strbuf_printf(&line, *word == '\'' ? "'\"%c\"'" : "%c", *word);
		strbuf_puts(&line, "' ");
	}
	return arena_strdup(command->arena, strbuf_text(&line));
}

static int take_operand(struct command *command, const char *word)
{
	struct parameter *operand = find_parameter(command, 0);

	if (!operand)
		return misuse(command, "one operand too many:", word);
	operand->given = operand->type == PARAMETER_COMMAND ? take_rest(command, word) : word;
	return 0;
}

/* -x NAME=VALUE sets an option even where -x alone is the tool's. */
static bool starts_option(const struct command *command, int at)
{
	const char *next = at + 1 < command->argc ? command->argv[at + 1] : "";

	return !strcmp(command->argv[at], "-x") && *next != '-' && strchr(next, '=');
}

static int take_flag(struct command *command, int flag, int at, const struct option *long_flag)
{
	struct parameter *parameter = find_parameter(command, flag);

	if (flag == OPERAND)
		return take_operand(command, optarg);
	if (flag == FLAG_DURATION)
		return tool_add_duration(&command->prelude, "--duration", optarg, command->diag);
	if (flag == FLAG_OF_DTRACEFS && strcmp(long_flag->name, "help") != 0) {
		command->replays |= !strcmp(long_flag->name, "replay");
		add_flag(command,
			 arena_printf(command->arena, "--%s%s%s", long_flag->name,
				      optarg ? "=" : "", optarg ? optarg : ""),
			 NULL);
	} else if (flag == 'x' && (!parameter || starts_option(command, at))) {
		add_flag(command, "-x", optarg ? optarg : command->argv[optind++]);
	} else if (parameter) {
		parameter->given = optarg ? optarg : "1";
		command->lists |= parameter->type >= PARAMETER_LISTING;
	} else if (flag == 'h' || flag == FLAG_OF_DTRACEFS) {
		command->wants_help = true;
	} else if (!strchr(command->tool.always, flag)) {
		return misuse(command, flag == ':' ? "a value must follow" : "unknown flag in",
			      command->argv[at]);
	}
	return 0;
}

static int take_words(struct command *command)
{
	int flag, index = 0;

	list_flags(command);
	for (int at = optind;
	     (flag = getopt_long(command->argc, command->argv, strbuf_text(&command->short_flags),
				 command->long_flags.items, &index)) != -1;
	     at = optind)
		if (take_flag(command, flag, at, &command->long_flags.items[index]) < 0)
			return -1;
	while (optind < command->argc)
		if (take_operand(command, command->argv[optind++]) < 0)
			return -1;
	optind = 1;
	return 0;
}

/* Every byte that could mean something to D is written as an escape. */
static void define_string(struct strbuf *prelude, const char *name, const char *value)
{
	strbuf_printf(prelude, "inline string %s = \"", name);
	for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++)
		strbuf_printf(prelude, isalnum(*byte) ? "%c" : "\\%03o", *byte);
	strbuf_puts(prelude, "\";\n");
}

/* NULL for an operand that is missing. A listing takes that to match everything. */
static const char *value_of(const struct command *command, const struct parameter *parameter)
{
	const char *anything = parameter->type == PARAMETER_INT ? "0" : "*";

	return parameter->given ?: parameter->preset ?: command->lists || command->is_sample ? anything : NULL;
}

static int define_number(struct command *command, const struct parameter *parameter,
			 const char *value)
{
	long number = 0;

	if ((parameter->given || *value) &&
	    read_number(parameter->name, value, 0, &number, command->diag) < 0)
		return -1;
	strbuf_printf(&command->prelude, "inline int %s = %ld;\n", parameter->name, number);
	if (parameter->type == PARAMETER_DURATION && *value)
		return tool_add_duration(&command->prelude, parameter->name, value, command->diag);
	return 0;
}

static int define(struct command *command, const struct parameter *parameter)
{
	const char *name = parameter->name, *value = value_of(command, parameter);

	if (!value)
		return misuse(command, "an operand is missing:", name);
	if (parameter->letter && strchr(command->open_flags ?: "", parameter->letter)) {
		strbuf_printf(&command->prelude, "%s %s;\n",
			      parameter->type == PARAMETER_STRING ? "string" : "int", name);
		return 0;
	}
	switch (parameter->type) {
	case PARAMETER_STRING:
	case PARAMETER_COMMAND:
		define_string(&command->prelude, name, value);
		return 0;
	case PARAMETER_CONDITION:
		strbuf_printf(&command->prelude, "inline int %s = !!(%s);\n", name,
			      *value ? value : "1");
		return 0;
	case PARAMETER_TEXT:
		strbuf_printf(&command->prelude, "inline string %s = (%s);\n", name,
			      *value ? value : "\"\"");
		return 0;
	case PARAMETER_OPTION:
		if (*value)
			add_flag(command, "-x", arena_printf(command->arena, "%s=%s", name, value));
		return 0;
	default:
		return define_number(command, parameter, value);
	}
}

static int apply_parameters(struct command *command, struct arguments *arguments)
{
	static const char *const plain_flags[] = {
		[PARAMETER_PROCESS] = "-p",
		[PARAMETER_COMMAND] = "-c",
		[PARAMETER_LISTING] = "-l",
		[PARAMETER_FORMATS] = "-lv",
	};
	const struct parameter *first = command->tool.parameters;

	for (const struct parameter *each = first; each; each = each->next) {
		if (define(command, each) < 0)
			return -1;
		if (!each->given || !plain_flags[each->type])
			continue;
		if (command->replays && takes_value(each))
			arguments->replayed_target =
				(struct target_argument){ each->type == PARAMETER_COMMAND,
							  each->given };
		else
			add_flag(command, plain_flags[each->type],
				 takes_value(each) ? each->given : NULL);
	}
	if (command->prelude.length)
		add_flag(command, "-n",
			 arena_strdup(command->arena, strbuf_text(&command->prelude)));
	add_flag(command, "-s", command->tool.name);
	add_flag(command, "--", NULL);
	for (const struct parameter *each = first; each; each = each->next)
		if (!each->letter)
			add_flag(command, value_of(command, each), NULL);
	return 0;
}

const char *tool_command_text(const char *name, struct arena *arena, struct diag *diag)
{
	STRBUF(text);

	if (!text_ends_with(name, ".d"))
		return toolkit_find(name, diag);
	if (read_script(name, &text, diag) < 0)
		return NULL;
	if (strlen(strbuf_text(&text)) == text.length)
		return arena_strdup(arena, strbuf_text(&text));
	diag_fail(diag, "%s is not text: it holds a NUL", name);
	return NULL;
}

static int show(struct arguments *arguments, const char *page)
{
	arguments->page = page;
	arguments->shows_help = true;
	return page ? 0 : STATUS_USAGE;
}

static int make_arguments(struct command *command, struct arguments *arguments)
{
	const struct tool *tool = &command->tool;

	add_flag(command, tool->name, "-q");
	add_flag(command, "-x", "argref");
	add_flag(command, "-x", "prune");
	if (take_words(command) < 0)
		return STATUS_USAGE;
	if (command->wants_help)
		return show(arguments, tool_help(tool, command->arena));
	if (apply_parameters(command, arguments) < 0)
		return STATUS_USAGE;

	int status = arguments_parse(arguments, command->words.count, (char **)command->words.items,
				     command->diag);

	if (!status)
		vec_last(&arguments->programs)->script = tool->text;
	return status;
}

static int run_tool(struct command *command, struct arguments *arguments)
{
	struct tool *tool = &command->tool;

	tool->text = tool_command_text(tool->name, command->arena, command->diag);
	if (!tool->text)
		return text_ends_with(tool->name, ".d") ? STATUS_FAILED : STATUS_USAGE;
	if (tool_read(tool, command->arena, command->diag) < 0)
		return STATUS_FAILED;
	return make_arguments(command, arguments);
}

static void command_free(struct command *command)
{
	strbuf_free(&command->short_flags);
	strbuf_free(&command->prelude);
	vec_free(&command->long_flags);
	vec_free(&command->words);
}

static int list_tools(struct arguments *arguments, int argc, char **argv, struct diag *diag)
{
	if (argc > 3)
		diag_fail(diag, "dtracefs tools takes one name, or none");
	else if (argc == 3 && strcmp(argv[2], "--help") != 0)
		return show(arguments, toolkit_find(argv[2], diag));
	else
		return show(arguments, toolkit_index(&arguments->arena, diag));
	return STATUS_USAGE;
}

bool is_tool_command(int argc, char **argv)
{
	DIAG(unknown);

	if (argc < 2 || *argv[1] == '-' || starts_with_pasted_dash(argv[1]))
		return false;
	if (text_ends_with(argv[1], ".d") || toolkit_find(argv[1], &unknown))
		return true;
	/* dtrace lets a script's arguments stand before the flag that gives the script. */
	for (int i = 2; i < argc; i++)
		if (argv[i][0] == '-' && argv[i][1] != '-' && strpbrk(argv[i], "snPmfil"))
			return false;
	return true;
}

static int parse(struct arguments *arguments, int argc, char **argv, bool is_sample,
		 struct diag *diag)
{
	struct command command = { .tool.name = argv[1],
				   .arena = &arguments->arena,
				   .diag = diag,
				   .argc = argc - 1,
				   .argv = argv + 1,
				   .is_sample = is_sample };
	int status = strcmp(argv[1], "tools") != 0 ? run_tool(&command, arguments)
						   : list_tools(arguments, argc, argv, diag);

	command_free(&command);
	return status;
}

int tool_command_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag)
{
	return parse(arguments, argc, argv, false, diag);
}

int tool_command_sample(struct arguments *arguments, const char *name, const char *path,
			struct diag *diag)
{
	const char *words[] = { "dtracefs", name, "--replay", path, NULL };

	optind = 1;
	return parse(arguments, COUNT_OF(words) - 1, (char **)words, true, diag);
}

int tool_command_leave_open(struct arguments *arguments, const struct tool *tool,
			    const char *letters, struct diag *diag)
{
	char *words[] = { (char *)tool->name, NULL };
	struct command command = {
		*tool, &arguments->arena, diag, 1, words, .open_flags = letters
	};

	optind = 1;

	int status = make_arguments(&command, arguments);

	command_free(&command);
	return status;
}
