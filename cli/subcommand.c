#include "cli/subcommand.h"

#include <stdio.h>
#include <string.h>

#include "cli/clean.h"
#include "cli/doctor.h"
#include "cli/input/arguments.h"
#include "dcore/base/text.h"

static const char doctor_help[] =
	"Usage: dtracefs doctor [-x without=FEATURE,...]\n"
	"Tries each of the kernel's tracing features on a process of its own, and says\n"
	"what it enables, or what a missing one needs. It removes all that it makes, and\n"
	"fails only if there can be no tracing at all.\n";

static const char clean_help[] =
	"Usage: dtracefs clean\n"
	"Removes from tracefs what dead runs of dtracefs left, and nothing else.\n";

bool is_subcommand(int argc, char **argv)
{
	return argc > 1 && (!strcmp(argv[1], "doctor") || !strcmp(argv[1], "clean"));
}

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

int subcommand_run(int argc, char **argv, struct diag *diag)
{
	bool is_doctor = !strcmp(argv[1], "doctor");

	if (argc == 3 && !strcmp(argv[2], "--help")) {
		fputs(is_doctor ? doctor_help : clean_help, stdout);
		return 0;
	}
	if (is_doctor)
		return run_doctor(argv + 2, diag);
	if (argc > 2)
		return refuse("clean", argv[2], diag);
	return clean(diag) < 0 ? STATUS_FAILED : 0;
}
