#include "cli/incident/command.h"

#include <string.h>

#include "backend-tracefs/record/setup.h"
#include "cli/tools/command.h"
#include "dcore/base/text.h"

#define DURATION "--duration"

static const char help[] =
	"Usage: dtracefs incident --record FILE [FLAG]... [TOOL]...\n"
	"Records, until Ctrl-C, what the tools need: those that are named, or else all\n"
	"that watch the whole machine. Afterwards dtracefs TOOL --replay FILE answers as\n"
	"it would have live, and dtracefs info FILE says which can.\n"
	"  -x recordsize=SIZE  keep only the newest, within this size\n"
	"  --duration SECONDS  stop after this long\n"
	"  -c COMMAND, -p PID  stop when it exits; the whole machine is still recorded\n"
	"  -n PROGRAM, -s FILE run this too, and record what it reads\n"
	"SIGUSR1, or snapshot() in that program, saves FILE.1, FILE.2 and so on.\n";

static const char banner[] =
	INCIDENT_MARK "BEGIN { printf(\"Recording... Ctrl-C to end, kill -USR1 %d for a "
		      "snapshot.\\n\", $pid); }\n";

typedef VEC(const char *) word_list;

static int add_duration(struct strbuf *program, const char *seconds, struct diag *diag)
{
	if (!seconds)
		return diag_fail(diag, "a value must follow " DURATION);
	return tool_add_duration(program, DURATION, seconds, diag);
}

static int list_words(char **given, struct arena *arena, word_list *words, struct diag *diag)
{
	static const char *const always[] = { "incident",	   "-q",
					      "-xpushdown=off",	   "-xsyscallnames=linux",
					      "-xswitchrate=10hz", "-n" };
	STRBUF(program);

	for (size_t i = 0; i < COUNT_OF(always); i++)
		vec_push(words, always[i]);
	vec_push(words, NULL);
	strbuf_puts(&program, banner);
	for (; *given; given++) {
		const char *seconds;

		if (text_starts_with(*given, DURATION "=")) {
			seconds = *given + strlen(DURATION "=");
		} else if (!strcmp(*given, DURATION)) {
			seconds = *++given;
		} else {
			vec_push(words, *given);
			continue;
		}
		if (add_duration(&program, seconds, diag) < 0)
			return -1;
	}
	words->items[COUNT_OF(always)] = arena_strdup(arena, strbuf_text(&program));
	return 0;
}

bool is_incident_command(int argc, char **argv)
{
	return argc > 1 && !strcmp(argv[1], "incident");
}

int incident_command_parse(struct arguments *arguments, UNUSED int argc, char **argv,
			   struct diag *diag)
{
	word_list words = { 0 };
	int status = list_words(argv + 2, &arguments->arena, &words, diag) < 0
			     ? STATUS_USAGE
			     : arguments_parse(arguments, words.count, (char **)words.items, diag);

	vec_free(&words);
	arguments->page = help;
	if (status || arguments->shows_help)
		return status;
	if (!arguments->record) {
		diag_fail(diag, "incident needs --record FILE (--help says what it does)");
		return STATUS_USAGE;
	}
	if (arguments->cgroup) {
		diag_fail(diag, "incident records the whole machine: give --cgroup and --record to "
				"one tool");
		return STATUS_USAGE;
	}

	size_t count = arguments->macros.count;
	const char **tools = arena_array(&arguments->arena, const char *, count);

	memcpy(tools, arguments->macros.items + 1, (count - 1) * sizeof(*tools));
	arguments->incident_tools = tools;
	arguments->macros.count = 1;
	return 0;
}
