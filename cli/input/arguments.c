#include "cli/input/arguments.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "backend-tracefs/arch/arch.h"
#include "dcore/base/period.h"
#include "dcore/base/text.h"

enum {
	OPERAND = 1,
	FLAG_REPLAY = 256,
	FLAG_RECORD,
	FLAG_ARCH,
	FLAG_SYSROOT,
	FLAG_FROM,
	FLAG_TO,
	FLAG_TOP,
	FLAG_FLAMEGRAPH,
	FLAG_HEATMAP,
	FLAG_TIMELINE,
	FLAG_LIBRARY,
	FLAG_FOLLOW,
	FLAG_CGROUP,
	FLAG_EXPLAIN,
	FLAG_EMIT_SH,
	FLAG_HELP
};

/* The leading - keeps operands in their places among the flags; the : tells two errors apart. */
static const char short_flags[] = "-:3:6:aAb:c:CD:ef:FGhHi:I:lL:m:n:o:p:P:qs:SU:vVwx:X:Z";

const struct option long_flags[] = {
	{ "replay", required_argument, NULL, FLAG_REPLAY },
	{ "record", required_argument, NULL, FLAG_RECORD },
	{ "library", required_argument, NULL, FLAG_LIBRARY },
	{ "follow", no_argument, NULL, FLAG_FOLLOW },
	{ "cgroup", required_argument, NULL, FLAG_CGROUP },
	{ "top", no_argument, NULL, FLAG_TOP },
	{ "flamegraph", required_argument, NULL, FLAG_FLAMEGRAPH },
	{ "heatmap", required_argument, NULL, FLAG_HEATMAP },
	{ "timeline", required_argument, NULL, FLAG_TIMELINE },
	{ "sysroot", required_argument, NULL, FLAG_SYSROOT },
	{ "arch", required_argument, NULL, FLAG_ARCH },
	{ "from", required_argument, NULL, FLAG_FROM },
	{ "to", required_argument, NULL, FLAG_TO },
	{ "explain", no_argument, NULL, FLAG_EXPLAIN },
	{ "emit-sh", no_argument, NULL, FLAG_EMIT_SH },
	{ "help", no_argument, NULL, FLAG_HELP },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

/* Flags that are another way to write -x. */
static const struct {
	char flag;
	const char *option;
} option_flags[] = {
	{ 'b', "bufsize" }, { 'C', "cpp" },	{ 'D', "define" }, { 'F', "flowindent" },
	{ 'H', "cpphdrs" }, { 'I', "incdir" },	{ 'L', "libdir" }, { 'q', "quiet" },
	{ 'U', "undef" },   { 'v', "verbose" }, { 'X', "stdc" },   { 'w', "destructive" },
	{ 'Z', "zdefs" },
};

/* Options that are passed on to cpp. */
static const struct {
	const char *option, *flag;
} cpp_options[] = { { "define", "-D" }, { "undef", "-U" }, { "incdir", "-I" } };

static void add_cpp_words(struct arguments *arguments, const char *text)
{
	char *rest = arena_strdup(&arguments->arena, text);

	for (const char *word; (word = strtok_r(rest, " \t", &rest));)
		vec_push(&arguments->cpp_flags, word);
}

/* illumos's options for the command of -c. One that removes a variable is kept as its name. */
static int change_environment(struct arguments *arguments, bool sets, const char *text,
			      struct diag *diag)
{
	size_t length = strcspn(text, "=");

	if (length && sets == (text[length] == '=')) {
		vec_push(&arguments->environment, text);
		return 0;
	}
	diag_fail(diag, "option %s, not '%s'",
		  sets ? "setenv takes NAME=VALUE" : "unsetenv takes a variable's name", text);
	return STATUS_FAILED;
}

static int set_option(struct arguments *arguments, const char *name, const char *value,
		      struct diag *diag)
{
	for (size_t i = 0; value && i < COUNT_OF(cpp_options); i++) {
		if (!strcmp(cpp_options[i].option, name)) {
			vec_push(&arguments->cpp_flags, cpp_options[i].flag);
			vec_push(&arguments->cpp_flags, value);
			return 0;
		}
	}
	if (value && (!strcmp(name, "setenv") || !strcmp(name, "unsetenv")))
		return change_environment(arguments, *name == 's', value, diag);
	if (value && !strcmp(name, "btfpath") && !strcmp(value, "none"))
		return options_set(&arguments->options, "without", "btf", NO_LOC, diag) < 0;
	/* K&R C, as opposed to the three ISO modes. */
	if (value && !strcmp(name, "stdc") && !strcmp(value, "s"))
		vec_push(&arguments->cpp_flags, "-U__STDC__");
	if (!strcmp(name, "cpphdrs"))
		vec_push(&arguments->cpp_flags, "-H");
	else if (value && !strcmp(name, "libdir"))
		vec_push(&arguments->library_folders, value);
	else if (value && !strcmp(name, "cppargs"))
		add_cpp_words(arguments, value);
	else if (value && (!strcmp(name, "types") || !strcmp(name, "btfpath")))
		arguments->types = value;
	else if (value && !strcmp(name, "cpppath"))
		arguments->cpp = value;
	else if (options_set(&arguments->options, name, value, NO_LOC, diag) < 0)
		return STATUS_FAILED;
	return 0;
}

static int set_assignment(struct arguments *arguments, const char *text, struct diag *diag)
{
	const char *equals = strchrnul(text, '=');
	autofree char *name = xstrndup(text, equals - text);

	return set_option(arguments, name, *equals ? equals + 1 : NULL, diag);
}

/* DTRACE_OPT_STRSIZE=1k is -x strsize=1k, before any flag. An empty value is none. */
static int take_environment(struct arguments *arguments, struct diag *diag)
{
	static const char prefix[] = "DTRACE_OPT_";

	for (char **variable = environ; *variable; variable++) {
		if (!text_starts_with(*variable, prefix))
			continue;

		char *text = arena_strdup(&arguments->arena, *variable + strlen(prefix));
		size_t length = strcspn(text, "=");

		for (size_t i = 0; i < length; i++)
			text[i] = (char)tolower((unsigned char)text[i]);
		if (!strcmp(text + length, "="))
			text[length] = '\0';
		if (set_assignment(arguments, text, diag)) {
			diag_note(diag, NO_LOC, "the environment has %s", *variable);
			return STATUS_FAILED;
		}
	}
	return 0;
}

static int usage_error(struct diag *diag, const char *problem, const char *word)
{
	diag_fail(diag, "%s %s (--help lists the flags)", problem, word);
	return STATUS_USAGE;
}

bool starts_with_pasted_dash(const char *word)
{
	static const char *const dashes[] = { "\u2010", "\u2011", "\u2013", "\u2014", "\u2212" };

	for (size_t i = 0; i < COUNT_OF(dashes); i++)
		if (text_starts_with(word, dashes[i]))
			return true;
	return false;
}

static int take_operand(struct arguments *arguments, char *word, struct diag *diag)
{
	if (starts_with_pasted_dash(word))
		return usage_error(diag, "type - in place of the typographic dash in", word);
	vec_push(&arguments->macros, word);
	return 0;
}

int check_arch(const char *name, struct diag *diag)
{
	if (arch_find(name))
		return 0;
	return diag_fail(
		diag,
		"--arch takes a name as uname -m gives it, such as x86_64, aarch64 or armv7l, "
		"not '%s'",
		name);
}

static int take_limit(struct arguments *arguments, bool is_end, const char *text, struct diag *diag)
{
	arguments->has_window = true;
	if (!seconds_parse(text, is_end ? &arguments->to : &arguments->from)) {
		diag_fail(diag,
			  "%s takes the recording's own seconds, with at most nine places, as in "
			  "520.000110, not '%s'",
			  is_end ? "--to" : "--from", text);
		return STATUS_USAGE;
	}
	if ((is_end || arguments->to) && arguments->to <= arguments->from)
		return usage_error(diag, "--to must be later than", "--from");
	return 0;
}

static int take_flag(struct arguments *arguments, int flag, const char *word, struct diag *diag)
{
	for (size_t i = 0; i < COUNT_OF(option_flags); i++)
		if (option_flags[i].flag == flag)
			return set_option(arguments, option_flags[i].option, optarg, diag);
	switch (flag) {
	case OPERAND:
		return take_operand(arguments, optarg, diag);
	case 's':
	case 'n':
	case 'P':
	case 'm':
	case 'f':
	case 'i':
		vec_push(&arguments->programs, (struct program_argument){ flag, optarg, NULL });
		return 0;
	case 'c':
	case 'p':
		vec_push(&arguments->targets, (struct target_argument){ flag == 'c', optarg });
		return 0;
	case 'x':
		return set_assignment(arguments, optarg, diag);
	case 'o':
		arguments->output = optarg;
		return 0;
	case FLAG_REPLAY:
		vec_push(&arguments->replays, optarg);
		return 0;
	case FLAG_RECORD:
		arguments->record = optarg;
		return 0;
	case FLAG_LIBRARY:
		vec_push(&arguments->libraries, optarg);
		return 0;
	case FLAG_FOLLOW:
		arguments->follows = true;
		return 0;
	case FLAG_CGROUP:
		if (arguments->cgroup)
			return usage_error(diag,
					   "give the cgroup above them all: there is only one",
					   "--cgroup");
		arguments->cgroup = optarg;
		return 0;
	case FLAG_TOP:
		arguments->shows_top = true;
		return 0;
	case FLAG_FLAMEGRAPH:
		arguments->flamegraph = optarg;
		return 0;
	case FLAG_HEATMAP:
		arguments->heatmap = optarg;
		return 0;
	case FLAG_TIMELINE:
		arguments->timeline = optarg;
		return 0;
	case FLAG_SYSROOT:
		arguments->sysroot = optarg;
		return 0;
	case FLAG_ARCH:
		arguments->arch = optarg;
		return check_arch(optarg, diag) < 0 ? STATUS_FAILED : 0;
	case FLAG_FROM:
	case FLAG_TO:
		return take_limit(arguments, flag == FLAG_TO, optarg, diag);
	case 'l':
		arguments->lists = true;
		return 0;
	case 'e':
		arguments->only_compiles = true;
		return 0;
	case 'S':
		arguments->shows_bytecode = true;
		return 0;
	case 'V':
		arguments->shows_version = true;
		return 0;
	case FLAG_EMIT_SH:
		arguments->emits_script = true;
		return 0;
	case FLAG_EXPLAIN:
		arguments->explains = true;
		return 0;
	case FLAG_HELP:
		arguments->shows_help = true;
		return 0;
	case '6':
		return strcmp(optarg, "4") ? usage_error(diag, "unknown flag", word) : 0;
	case '3':
		arguments->builds_32_bits = true;
		return strcmp(optarg, "2") ? usage_error(diag, "unknown flag", word) : 0;
	case 'A':
	case 'a':
		diag_fail(diag,
			  "-%c is not supported: anonymous tracing runs a program inside the "
			  "kernel from boot, and dtracefs runs programs in user space",
			  flag);
		return STATUS_FAILED;
	case 'G':
	case 'h':
		arguments->builds = flag;
		return 0;
	case ':':
		return usage_error(diag, "a value must follow", word);
	default:
		return usage_error(diag, "unknown flag in", word);
	}
}

/* Linux hands all the flags of a #! line over as one word, which ends with -s or the like. */
static char **split_interpreter_flags(struct arena *arena, int *argc, char **argv)
{
	const char *flags = *argc > 2 ? argv[1] : "";
	size_t length = strcspn(flags, "\r");

	while (length && flags[length - 1] == ' ')
		length--;

	size_t last_word = length;

	while (last_word && !isblank((unsigned char)flags[last_word - 1]))
		last_word--;
	if (*flags != '-' || flags[last_word] != '-' || flags[length - 1] != 's' ||
	    strpbrk(flags, "{:"))
		return argv;

	char **words = arena_array(arena, char *, *argc + length + 1);
	char *rest = arena_strndup(arena, flags, length);
	int count = 0;

	words[count++] = argv[0];
	for (char *word; (word = strtok_r(rest, " \t", &rest));)
		words[count++] = word;
	memcpy(words + count, argv + 2, (*argc - 2) * sizeof(*argv));
	*argc += count - 2;
	return words;
}

static int check_combination(const struct arguments *arguments, struct diag *diag)
{
	if (arguments->shows_help || arguments->shows_version)
		return 0;
	if (arguments->builds_32_bits && !arguments->builds) {
		diag_fail(diag, "-32 is not supported: a long and a pointer are always as wide as "
				"the kernel's");
		return STATUS_FAILED;
	}
	if (arguments->builds &&
	    (!arguments->programs.count || arguments->programs.items[0].flag != 's'))
		return usage_error(diag, "-h and -G need a file of providers:", "give one with -s");
	if (arguments->timeline && (!arguments->replays.count || arguments->lists))
		return usage_error(
			diag,
			"--timeline draws a capture, as --record or trace-cmd makes one: it needs",
			"--replay, and no -l");
	if (!arguments->programs.count && !arguments->lists)
		return usage_error(diag, "there is no program:", "give one with -n or -s");
	if (arguments->replays.count && arguments->targets.count)
		return usage_error(diag, "-c and -p cannot go with", "--replay");
	if (arguments->emits_script &&
	    (arguments->targets.count || arguments->replays.count || arguments->lists))
		return usage_error(
			diag,
			"the script takes its own command: -c, -p, -l and --replay cannot go with",
			"--emit-sh");
	if (arguments->emits_script &&
	    (arguments->shows_top || arguments->flamegraph || arguments->heatmap))
		return usage_error(diag,
				   "a script draws nothing: --top and pictures cannot go with",
				   "--emit-sh");
	if (arguments->record &&
	    (arguments->replays.count || arguments->lists || arguments->emits_script))
		return usage_error(
			diag,
			"only a live run can be saved: -l, --emit-sh and --replay cannot go with",
			"--record");
	if (arguments->record && !strcmp(arguments->record, "-") && arguments->shows_top)
		return usage_error(diag,
				   "give --top to the replay: it cannot share standard output with",
				   "--record -");
	if ((arguments->cgroup || arguments->follows) &&
	    (arguments->replays.count || arguments->emits_script))
		return usage_error(
			diag,
			"--cgroup and --follow choose what a live run sees, and cannot go with",
			arguments->emits_script ? "--emit-sh" : "--replay");
	if (arguments->has_window && !arguments->replays.count)
		return usage_error(diag, "--from and --to go only with", "--replay");
	if (arguments->arch && !arguments->replays.count)
		return usage_error(diag, "--arch goes only with", "--replay");
	return 0;
}

/* A replay is the run of a program, so a timeline alone gets one that does nothing. */
static void add_idle_program(struct arguments *arguments)
{
	vec_push(&arguments->programs, (struct program_argument){ 'n', "BEGIN /0/ { }", NULL });
	arguments->options.quiet = arguments->only_draws = true;
}

/* Recipes for SystemTap's generator pass -fPIC, which here reads as a function to trace. */
static void drop_code_flags(struct arguments *arguments)
{
	size_t kept = 0;

	vec_each(program, &arguments->programs)
		if (program->flag != 'f' || strcasecmp(program->text, "pic") != 0)
			arguments->programs.items[kept++] = *program;
	arguments->programs.count = kept;
}

int arguments_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag)
{
	int status, flag;

	arguments->cpp = "cpp";
	options_init(&arguments->options);
	status = take_environment(arguments, diag);
	vec_push(&arguments->macros, argv[0]);
	argv = split_interpreter_flags(&arguments->arena, &argc, argv);
	for (int at = optind;
	     !status && (flag = getopt_long(argc, argv, short_flags, long_flags, NULL)) != -1;
	     at = optind)
		status = take_flag(arguments, flag, argv[at], diag);
	while (!status && optind < argc)
		vec_push(&arguments->macros, argv[optind++]);
	if (arguments->builds)
		drop_code_flags(arguments);
	if (arguments->timeline && !arguments->programs.count && !arguments->builds)
		add_idle_program(arguments);
	return status ? status : check_combination(arguments, diag);
}

void arguments_free(struct arguments *arguments)
{
	vec_free(&arguments->programs);
	vec_free(&arguments->targets);
	vec_free(&arguments->library_folders);
	vec_free(&arguments->cpp_flags);
	vec_free(&arguments->environment);
	vec_free(&arguments->replays);
	vec_free(&arguments->libraries);
	vec_free(&arguments->macros);
	arena_free(&arguments->arena);
}
