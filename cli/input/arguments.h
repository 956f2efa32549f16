/* arguments.h - the command line, as data. */
#pragma once

#include <getopt.h>

#include "backend-tracefs/process/target.h"
#include "dcore/compile.h"

/* One -s, -n, -P, -m, -f or -i. */
struct program_argument {
	char flag;
	const char *text;   /* the path, for -s */
	const char *script; /* what that file holds, if it has been read */
};

struct target_argument {
	bool is_command;
	const char *text;
};

struct arguments {
	struct arena arena;
	struct options options;
	const char *page; /* what shows_help shows, if not the main help */
	VEC(struct program_argument) programs;
	VEC(struct target_argument) targets;
	struct target_argument replayed_target; /* a tool's -p or command, if it has --replay too */
	VEC(const char *) library_folders;
	VEC(const char *) cpp_flags;
	environment_changes environment; /* for the commands of -c */
	VEC(const char *) replays;
	VEC(const char *) libraries;	   /* of programs, not of D */
	const char *const *incident_tools; /* until a NULL, with none for all; or NULL */
	VEC(char *) macros;		   /* $0, $1, ... */
	const char *cpp, *types, *output, *record, *sysroot, *arch, *flamegraph, *heatmap,
		*timeline;
	uint64_t from, to; /* the window of a replay, in nanoseconds; 0 for no limit */
	bool has_window;
	bool only_draws; /* a timeline, with no program of the user's */
	char builds;	 /* 'h' or 'G', or 0 */
	bool builds_32_bits;
	const char *cgroup;
	bool emits_script, follows;
	bool lists, only_compiles, shows_bytecode, explains, shows_help, shows_version, shows_top;
};

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2
};

extern const struct option long_flags[];

/* Fills zeroed arguments. Returns 0, or the exit status for what the diag describes. */
int arguments_parse(struct arguments *arguments, int argc, char **argv, struct diag *diag);
/* The value of --arch. */
int check_arch(const char *name, struct diag *diag);
/* Web pages turn the - of a flag into a dash, which would pass for an operand. */
bool starts_with_pasted_dash(const char *word);
void arguments_free(struct arguments *arguments);

static inline bool arguments_are_of_tool(const struct arguments *arguments)
{
	return arguments->programs.count && vec_last(&arguments->programs)->script;
}
