#include "cli/subcommand.h"

#include <stdio.h>
#include <string.h>

#include "cli/clean.h"
#include "cli/doctor.h"
#include "cli/info/info.h"
#include "cli/input/arguments.h"
#include "cli/types.h"
#include "dcore/base/text.h"

static const char doctor_help[] =
	"Usage: dtracefs doctor [-x without=FEATURE,...]\n"
	"Tries each of the kernel's tracing features on a process of its own, and says\n"
	"what it enables, or what a missing one needs. It removes all that it makes, and\n"
	"fails only if there can be no tracing at all.\n";

static const char clean_help[] =
	"Usage: dtracefs clean\n"
	"Removes from tracefs what dead runs of dtracefs left, and nothing else.\n";

static const char info_help[] =
	"Usage: dtracefs info [--arch NAME] FILE\n"
	"Says what a capture or a recording holds: its format, kernel, CPUs and time, its\n"
	"losses, events and busiest threads. Then it plans each tool and provider against\n"
	"the file, to say which it can answer, and what to record for the others.\n";

static int refuse(const char *name, const char *word, struct diag *diag)
{
	diag_fail(diag, "%s does not take '%s' (--help says what it does)", name, word);
	return STATUS_USAGE;
}

static int run_doctor(char **words, struct diag *diag)
{
	struct options options;

	options_init(&options);
	for (; *words; words++) {
		const char *option = text_starts_with(*words, "-x") ? *words + strlen("-x") : NULL;

		if (option && !*option && words[1])
			option = *++words;
		if (!option || !text_starts_with(option, "without="))
			return refuse("doctor", *words, diag);
		if (options_set(&options, "without", strchr(option, '=') + 1, NO_LOC, diag) < 0)
			return STATUS_FAILED;
	}
	return doctor(&options, diag) < 0 ? STATUS_FAILED : 0;
}

static int run_clean(char **words, struct diag *diag)
{
	if (*words)
		return refuse("clean", *words, diag);
	return clean(diag) < 0 ? STATUS_FAILED : 0;
}

static int run_info(char **words, struct diag *diag)
{
	const char *path = NULL, *arch = NULL;

	for (; *words; words++) {
		if (text_starts_with(*words, "--arch="))
			arch = *words + strlen("--arch=");
		else if (!strcmp(*words, "--arch") && words[1])
			arch = *++words;
		else if (!path && (**words != '-' || !strcmp(*words, "-")))
			path = *words;
		else
			return refuse("info", *words, diag);
	}
	if (!path) {
		diag_fail(diag, "info needs a file (--help says what it does)");
		return STATUS_USAGE;
	}
	return (arch && check_arch(arch, diag) < 0) || info(path, arch, diag) < 0 ? STATUS_FAILED
										  : 0;
}

static const struct subcommand {
	const char *name, *help;
	int (*run)(char **words, struct diag *diag);
} subcommands[] = {
	{ "clean", clean_help, run_clean },
	{ "doctor", doctor_help, run_doctor },
	{ "info", info_help, run_info },
	{ "types", types_help, types_run },
};

static const struct subcommand *find_subcommand(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		if (!strcmp(subcommands[i].name, name))
			return &subcommands[i];
	return NULL;
}

bool is_subcommand(int argc, char **argv)
{
	return argc > 1 && find_subcommand(argv[1]);
}

int subcommand_run(int argc, char **argv, struct diag *diag)
{
	const struct subcommand *subcommand = find_subcommand(argv[1]);

	if (argc == 3 && !strcmp(argv[2], "--help")) {
		fputs(subcommand->help, stdout);
		return 0;
	}
	return subcommand->run(argv + 2, diag);
}
