#include "cli/doctor.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "backend-tracefs/perf/counter.h"
#include "backend-tracefs/system/live_system.h"
#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/leftovers.h"

enum {
	NAME_WIDTH = 17,
	STATE_WIDTH = 7
};

/* It is missing if tracefs lacks the file, or if `lack` or the system gives a reason. */
struct feature {
	const char *name, *enables;
	const char *file, *option;
	const char *(*lack)(struct system *system);
	enum kernel_feature feature; /* unless there is a file or a function */
};

static const char *function_tracer_lack(struct system *system)
{
	return system_lacks(system, FEATURE_FUNCTION_TRACER);
}

static const char *address_lack(struct system *system, const char *symbol, const char *absence)
{
	const struct kernel_symbol *found =
		kernel_symbols_find(system_symbols(system), NULL, symbol);

	if (!found)
		return absence;
	return found->address ? NULL
			      : "their addresses are hidden: it needs root, and the sysctl "
				"kernel.kptr_restrict below 2";
}

static const char *function_symbols_lack(struct system *system)
{
	return address_lack(system, "_stext", "the kernel needs CONFIG_KALLSYMS");
}

static const char *data_symbols_lack(struct system *system)
{
	return address_lack(system, "init_task", "the kernel needs CONFIG_KALLSYMS_ALL");
}

static const char *memory_lack(struct system *system)
{
	DIAG(cause);

	if (system_memory(system, &cause))
		return NULL;
	return arena_strndup(&system->arena, cause.text.bytes, strcspn(cause.text.bytes, "\n"));
}

static const char *counter_lack(struct system *system, struct counter counter, const char *need)
{
	int error = system_lacks(system, FEATURE_PERF) ? 0 : counter_try(&counter);

	return error ? arena_printf(&system->arena, "%s: it needs %s", strerror(error), need)
		     : system_lacks(system, FEATURE_PERF);
}

static const char *perf_lack(struct system *system)
{
	return counter_lack(system, (struct counter){ PERF_TYPE_SOFTWARE, .period = INT32_MAX },
			    "root, and no seccomp filter on perf_event_open");
}

static const char *pmu_lack(struct system *system)
{
	return perf_lack(system)
		       ?: counter_lack(system,
				       (struct counter){ PERF_TYPE_HARDWARE, .period = INT32_MAX },
				       "a PMU, which a virtual machine often lacks");
}

static const struct feature features[] = {
	{ "tracepoints", "sdt, sched, proc and io; execname and pid", .file = "events/sched",
	  .option = "CONFIG_EVENT_TRACING" },
	{ "syscall events", "syscall", .file = "events/syscalls/enable",
	  .option = "CONFIG_FTRACE_SYSCALLS" },
	{ "kprobes", "fbt arguments, fds[], uid, psargs, tcp, ip, udp", .feature = FEATURE_KPROBE },
	{ "event probes", "copyinstr() and pointers at syscall and sdt probes",
	  .feature = FEATURE_EPROBE },
	{ "hist triggers", "counting in the kernel; pointers kept in self->",
	  .feature = FEATURE_HIST_ARITHMETIC },
	{ "function tracer", "fbt, and wide wildcards of entry probes",
	  "available_filter_functions", "CONFIG_DYNAMIC_FTRACE", .lack = function_tracer_lack },
	{ "graph tracer", "wide wildcards of fbt return probes", .feature = FEATURE_GRAPH_TRACER },
	{ "stack traces", "stack() and caller", .file = "events/ftrace/kernel_stack",
	  .option = "CONFIG_STACKTRACE" },
	{ "perf events", "profile, cpc, ustack() and usym()", .lack = perf_lack },
	{ "hardware counters", "cpc cycles, instructions and cache misses", .lack = pmu_lack },
	{ "uprobes", "pid, USDT and plockstat", "uprobe_events", "CONFIG_UPROBE_EVENTS",
	  .lack = perf_lack },
	{ "BTF", "kernel types: args[] of fbt, curthread->, fds[]", .feature = FEATURE_BTF },
	{ "function symbols", "names in stack(), func() and mod()", .lack = function_symbols_lack },
	{ "data symbols", "`variables and curthread", .lack = data_symbols_lack },
	{ "kernel memory", "curthread; `variables in BEGIN, END and ticks", .lack = memory_lack },
};

static const char *lack_of(struct system *system, const struct feature *feature)
{
	if (feature->file && !tracing_has(live_system_tracefs(system), feature->file))
		return arena_printf(&system->arena, "the kernel needs %s", feature->option);
	if (!feature->file && !feature->lack)
		return system_lacks(system, feature->feature);
	return feature->lack ? feature->lack(system) : NULL;
}

static void print_row(const char *name, const char *state, const char *enables)
{
	printf("%-*s %-*s %s\n", NAME_WIDTH, name, STATE_WIDTH, state, enables);
}

static void print_features(struct system *system, bool can_look)
{
	print_row("FEATURE", "STATE", "ENABLES");
	print_row("tracefs", can_look ? "ok" : "missing", "all live tracing");
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		const char *lack = can_look ? lack_of(system, &features[i]) : NULL;

		print_row(features[i].name,
			  !can_look ? "unknown"
			  : lack    ? "missing"
				    : "ok",
			  features[i].enables);
		if (lack)
			printf("    %s\n", lack);
	}
}

static void mention_leftovers(struct tracefs_instance *tracefs, struct diag *diag)
{
	autoclose int leases = leases_open(tracefs, diag);
	run_list dead = { 0 };

	if (leases >= 0)
		leftovers_find(tracefs, leases, &dead);
	if (dead.count)
		printf("\nDead runs have left state in tracefs (%zu): 'dtracefs clean' removes "
		       "it.\n",
		       dead.count);
	vec_free(&dead);
}

int doctor(const struct options *options, struct diag *diag)
{
	struct utsname kernel;
	struct system *system = live_system_create(options);

	uname(&kernel);
	printf("Linux %s on %s\n\n", kernel.release, kernel.machine);

	print_features(system, system_catalog(system, diag));
	if (!diag_failed(diag))
		mention_leftovers(live_system_tracefs(system), diag);
	system_free(system);
	return diag_failed(diag) ? -1 : 0;
}
