#include "cli/doctor_plans.h"

#include <stdio.h>
#include <string.h>

#include "backend-tracefs/engine/live.h"

enum {
	NAME_WIDTH = 17
};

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

static int try_plan(struct options options, const char *text, struct diag *diag)
{
	struct source source = { "doctor", text, strlen(text), SOURCE_SCRIPT, .part = PART_NAME };
	struct driver *driver = live_driver_create(&options);
	const struct arch *arch = system_arch(driver->backend->system);
	struct compile_request request = { &source, 1, .options = &options,
					   .processor_files = arch ? arch->library : NULL };

	driver->offer(driver, &request);

	struct program *program = compile(&request, diag);
	struct plan *plan = program ? plan_create(driver->backend->system, program) : NULL;
	int result = plan ? backend_plan(driver->backend, plan, diag) : -1;

	plan_free(plan);
	if (program)
		program_free(program);
	driver->free(driver);
	return result;
}

/* Each plan reads the kernel's types anew, so they are tried together first. */
static bool all_can_be_planned(const struct options *options)
{
	STRBUF(text);
	DIAG(ignored);

	for (size_t i = 0; i < COUNT_OF(programs); i++)
		strbuf_puts(&text, programs[i].text);
	return try_plan(*options, strbuf_text(&text), &ignored) == 0;
}

void print_plans(const struct options *options)
{
	bool has_all = all_can_be_planned(options);

	printf("\n%-*s %s\n", NAME_WIDTH, "PROGRAMS THAT USE", "ARE");
	for (size_t i = 0; i < COUNT_OF(programs); i++) {
		DIAG(cause);
		bool is_accepted = has_all || try_plan(*options, programs[i].text, &cause) == 0;
		const char *reason = strbuf_text(&cause.text);

		printf("%-*s %s\n", NAME_WIDTH, programs[i].name,
		       is_accepted ? "accepted" : "refused");
		if (!is_accepted)
			printf("    %.*s\n", (int)strcspn(reason, "\n"), reason);
	}
}
