#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "backend-tracefs/engine/event_loop.h"
#include "backend-tracefs/stream/live_source.h"
#include "cli/distinct_files.h"
#include "cli/incident/command.h"
#include "cli/probe_files/probe_files.h"
#include "cli/session.h"
#include "cli/standard_streams.h"
#include "cli/subcommand.h"
#include "cli/tools/command.h"

#define VERSION "0.1.0"

enum {
	REPEAT_NANOSECONDS = 1000 * 1000 * 1000
};

static const char help[] =
	"Usage: dtracefs [FLAG]... -n PROGRAM | -s FILE [ARGUMENT]...\n"
	"Runs D on ftrace or a capture. Also: tools, incident, info, types, doctor, clean\n"
	"  -n PROGRAM    D text; -P, -m, -f, -i: by provider, module, function or id\n"
	"  -s FILE       a D script; the arguments are $1, $2, ...\n"
	"  -c COMMAND    run it as $target until it exits; -p PID: a running process\n"
	"  -l            list probes, with -v their arguments too; -F: indent by calls\n"
	"  -q            print only what the program prints; -o FILE: append it there\n"
	"  -x NAME=VALUE an option, such as oformat=json; -b SIZE: each CPU's buffer\n"
	"  -w            allow system(), raise() and stop(); -Z: unmatched descriptions\n"
	"  -C            run cpp on scripts, with -D, -U, -I and -H; -L DIR: D library\n"
	"  -e            compile only; -S: show the bytecode; -V: the version\n"
	"  -h, -G        write the header or the object for the providers in -s FILE\n"
	"  --follow      pid and USDT probes in children; --library FILE: in a later file\n"
	"  --cgroup PATH only what happens in that cgroup and those below it\n"
	"  --explain     only show what runs where; --emit-sh: as a script for tracefs\n"
	"  --record FILE also save the run, as a trace.dat; with -, stream it to a pipe\n"
	"  --replay FILE run on a capture; --from S, --to S: a part; --arch NAME: its CPU\n"
	"  --sysroot DIR take programs' symbols, types and unwind rules from DIR\n"
	"  --top         a live view; pictures: --flamegraph, --heatmap, --timeline FILE\n"
	"Examples:\n"
	"  dtracefs -n 'syscall:::entry { @[execname, probefunc] = count(); }'\n"
	"  dtracefs -n 'syscall::openat:entry { trace(copyinstr(arg1)); }' -c 'ls /'\n"
	"  dtracefs -lvn 'sdt:sched::'\n"
	"  dtracefs --replay trace.dat -n 'sdt::: { @[probename] = count(); }'\n";

static volatile sig_atomic_t interrupted;

/* timeout(1) and sudo can deliver one request twice, so a second must come a second later. */
static void on_interrupt(UNUSED int signal)
{
	static uint64_t first;
	uint64_t now = live_clock();

	if (!interrupted) {
		first = now;
		interrupted = INTERRUPTED;
	} else if (now - first >= REPEAT_NANOSECONDS) {
		interrupted = INTERRUPTED_AGAIN;
	}
}

static void on_wake(UNUSED int signal)
{
}

/* Handlers, unlike SIG_IGN, are not passed on to the commands that a run starts. */
static void handle_signals(void)
{
	const struct sigaction stop = { .sa_handler = on_interrupt, .sa_flags = SA_RESTART };
	const struct sigaction wake = { .sa_handler = on_wake, .sa_flags = SA_RESTART };
	struct sigaction hangup;

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	sigaction(SIGPIPE, &wake, NULL);
	sigaction(SIGXFSZ, &wake, NULL);
	sigaction(SIGCHLD, &wake, NULL);
}

/* Until the scripts are read, which may wait for a writer, Ctrl-C simply kills the process. */
static int run_programs(struct arguments *arguments, struct diag *diag)
{
	source_list sources = { 0 };
	int status = STATUS_FAILED;

	if (sources_load(arguments, &sources, diag) == 0) {
		handle_signals();
		standard_streams_guard(&interrupted);
		status = session_run(arguments, &sources, &interrupted, diag);
	}
	vec_free(&sources);
	return status;
}

/* Under DTrace's name it answers in DTrace's form, which other programs read. */
static void print_version(const struct options *options)
{
	const char *name = program_invocation_short_name;
	bool is_brief = !strcmp(name, "dtrace") && !options->verbose;

	printf("%s: %sD 2.0\n", name, is_brief ? "" : "dtracefs " VERSION ", ");
}

static int run_command_line(int argc, char **argv, struct diag *diag)
{
	struct arguments arguments = { 0 };
	int status =
		(is_incident_command(argc, argv) ? incident_command_parse
		 : is_tool_command(argc, argv)	 ? tool_command_parse
						 : arguments_parse)(&arguments, argc, argv, diag);

	setlocale(LC_CTYPE, "");
	/* If the parent left it ignored, the preprocessor's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (!status && check_distinct_files(&arguments, diag) < 0)
		status = STATUS_FAILED;
	if (!status && arguments.shows_help)
		fputs(arguments.page ? arguments.page : help, stdout);
	else if (!status && arguments.shows_version)
		print_version(&arguments.options);
	else if (!status && arguments.builds)
		status = write_probe_file(&arguments, diag) < 0 ? STATUS_FAILED : 0;
	else if (!status)
		status = run_programs(&arguments, diag);
	arguments_free(&arguments);
	return status;
}

int main(int argc, char **argv)
{
	struct standard_streams streams = standard_streams_open();
	DIAG(diag);
	int status = is_subcommand(argc, argv) ? subcommand_run(argc, argv, &diag)
					       : run_command_line(argc, argv, &diag);

	return standard_streams_close(&streams, &diag) < 0 && !status ? STATUS_FAILED : status;
}
