#include "cli/doctor_plans.h"

#include <stdio.h>
#include <string.h>

#include "cli/doctor_table.h"
#include "cli/session.h"

static const struct {
	const char *name, *text;
} programs[] = {
	{ "copyinstr()", "syscall::openat:entry { trace(copyinstr(arg1)); }" },
	{ "uid, pr_psargs", "proc:::exec-success { trace(uid); trace(curpsinfo->pr_psargs); }" },
	{ "fds[], cwd", "syscall::read:entry { trace(fds[arg0].fi_pathname); trace(cwd); }" },
	{ "sched", "sched:::enqueue, sched:::on-cpu { trace(pid); }" },
	{ "io", "io:::start, io:::done { trace(args[2]->fi_pathname); }" },
	{ "fsinfo", "fsinfo:::read, fsinfo:::write { trace(args[0]->fi_pathname); }" },
	{ "ip", "ip:::send, ip:::receive { trace(args[2]->ip_daddr); }" },
	{ "tcp", "tcp:::send, tcp:::accept-established { trace(args[4]->tcp_dport); }" },
	{ "udp", "udp:::send, udp:::receive { trace(args[4]->udp_dport); }" },
};

/* As -e does. */
static bool can_plan(const struct options *options, const char *text, struct diag *diag)
{
	static const sig_atomic_t never;
	struct arguments arguments = { .options = *options, .only_compiles = true };
	source_list sources = { 0 };

	vec_push(&arguments.programs, (struct program_argument){ 'n', .text = text });
	vec_push(&sources,
		 (struct source){ "doctor", text, strlen(text), SOURCE_SCRIPT, .part = PART_NAME });

	int status = session_run(&arguments, &sources, &never, diag);

	vec_free(&sources);
	arguments_free(&arguments);
	return status == 0;
}

/* Each plan reads the kernel's types anew, so they are tried together first. */
static bool all_can_be_planned(const struct options *options)
{
	STRBUF(text);
	DIAG(ignored);

	for (size_t i = 0; i < COUNT_OF(programs); i++)
		strbuf_puts(&text, programs[i].text);
	return can_plan(options, strbuf_text(&text), &ignored);
}

void print_plans(const struct options *options)
{
	bool has_all = all_can_be_planned(options);

	putchar('\n');
	print_row("PROGRAMS THAT USE", "ARE", NULL);
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		DIAG(cause);
		bool is_accepted = has_all || can_plan(options, programs[i].text, &cause);

		print_row(programs[i].name, is_accepted ? "accepted" : "refused", NULL);
		if (!is_accepted)
			print_detail(strbuf_text(&cause.text));
	}
}
