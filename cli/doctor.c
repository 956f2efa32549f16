#include "cli/doctor.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "backend-tracefs/capture/feature_trials.h"
#include "backend-tracefs/perf/counter.h"
#include "backend-tracefs/system/layout_tests.h"
#include "backend-tracefs/system/live_system.h"
#include "backend-tracefs/system/trial_subjects.h"
#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/leftovers.h"
#include "cli/doctor_config.h"
#include "cli/doctor_plans.h"
#include "cli/doctor_table.h"

enum {
	SAMPLE_PERIOD = 1000 * 1000 /* nanoseconds or cycles */
};

/* It is missing if tracefs lacks the file, or if `lack` or the system gives a reason. */
struct feature {
	const char *name, *enables;
	const char *tried; /* by the trial, or else by `lack` */
	const char *file, *option;
	const char *(*lack)(struct system *system);
	enum kernel_feature feature; /* unless there is a file or a function */
	trial_body *trial;
	const void *subject;
};

/* Something that a kernel may accept and then get wrong. */
struct self_test {
	enum kernel_feature feature, needs;
	const char *tried;
	const char *instead; /* what a run does where it fails */
};

static const char *function_tracer_lack(struct system *system)
{
	return system_lacks(system, FEATURE_FUNCTION_TRACER);
}

static const char *types_lack(struct system *system)
{
	const char *lack = system_lacks(system, FEATURE_BTF);

	return lack || system_member(system, MEMBER_task_struct_pid)
		       ? lack
		       : system_member_absence(system, MEMBER_task_struct_pid);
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

/* Without data symbols, all that can be tried is a read of the code. */
static const char *memory_lack(struct system *system)
{
	static const char start[] = "Linux version ";
	DIAG(cause);
	struct kernel_memory *memory = system_memory(system, &cause);

	if (!memory)
		return arena_strndup(&system->arena, cause.text.bytes,
				     strcspn(cause.text.bytes, "\n"));

	struct kernel_symbols *symbols = system_symbols(system);
	const struct kernel_symbol *banner = kernel_symbols_find(symbols, NULL, "linux_banner");
	const struct kernel_symbol *symbol = banner ?: kernel_symbols_find(symbols, NULL, "_stext");
	char bytes[sizeof(start) - 1];

	if (symbol &&
	    kernel_memory_read(memory, symbol->address, bytes, sizeof(bytes)) == sizeof(bytes) &&
	    (!banner || !memcmp(bytes, start, sizeof(bytes))))
		return NULL;
	return function_symbols_lack(system) ?: "/proc/kcore does not give the kernel's memory";
}

static const struct counter cpu_clock = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
					  .period = SAMPLE_PERIOD };
static const struct counter cycles = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
				       .period = SAMPLE_PERIOD };

static const char *counter_lack(struct system *system, const struct counter *counter,
				const char *need)
{
	int error = system_lacks(system, FEATURE_PERF) ? 0 : counter_try(counter);

	return error ? arena_printf(&system->arena, "%s: it needs %s", strerror(error), need)
		     : system_lacks(system, FEATURE_PERF);
}

static const char *perf_lack(struct system *system)
{
	return counter_lack(system, &cpu_clock, "root, and no seccomp filter on perf_event_open");
}

static const char *pmu_lack(struct system *system)
{
	return perf_lack(system)
		       ?: counter_lack(system, &cycles,
				       "a PMU, which a virtual machine often lacks");
}

static const struct feature features[] = {
	{ "tracepoints", "sdt, sched, proc and io; execname and pid",
	  "the new name in task:task_rename", "events/sched", "CONFIG_EVENT_TRACING",
	  .trial = try_tracepoint },
	{ "system calls", "syscall", "the number and result of getpgid()",
	  "events/raw_syscalls/enable",
	  "CONFIG_EVENT_TRACING, and a processor that has "
	  "HAVE_SYSCALL_TRACEPOINTS",
	  .trial = try_raw_syscall_events },
	{ "syscall events", "names and types of a call's args[]; less cost for other calls",
	  "the argument and result of getpgid()", "events/syscalls/enable",
	  "CONFIG_FTRACE_SYSCALLS", .trial = try_syscall_events },
	{ "kprobes", "fbt arguments, and most of the programs below",
	  "an argument of " TRIAL_FUNCTION "(), and its return", .feature = FEATURE_KPROBE,
	  .trial = try_kprobes },
	{ "event probes", "pointers at sdt probes, and at syscall probes with no kprobes",
	  "a string fetched at task:task_rename", .feature = FEATURE_EPROBE, .trial = try_eprobe },
	{ "hist triggers", "counting in the kernel; pointers kept in self->",
	  "a count of two events, under a computed key", .feature = FEATURE_HIST_ARITHMETIC,
	  .trial = try_hist_trigger },
	{ "function tracer", "fbt, and wide wildcards of entry probes",
	  "a call of " TRIAL_FUNCTION "()", "available_filter_functions", "CONFIG_DYNAMIC_FTRACE",
	  function_tracer_lack, .trial = try_function_tracer },
	{ "graph tracer", "wide wildcards of fbt return probes", "a return of " TRIAL_FUNCTION "()",
	  .feature = FEATURE_GRAPH_TRACER, .trial = try_graph_tracer },
	{ "hwlat tracer", "the hwlat tool", "the list of tracers",
	  .feature = FEATURE_HWLAT_TRACER },
	{ "stack traces", "stack() and caller", "the stack at task:task_rename",
	  "events/ftrace/kernel_stack", "CONFIG_STACKTRACE", .trial = try_stack_trace },
	{ "perf events", "profile, cpc, ustack() and usym()", "a sample of the CPU clock",
	  .lack = perf_lack, .trial = try_sampling, .subject = &cpu_clock },
	{ "hardware counters", "cpc cycles, instructions and cache misses", "a sample of cycles",
	  .lack = pmu_lack, .trial = try_sampling, .subject = &cycles },
	{ "uprobes", "pid, USDT and plockstat", "a call of a function of its own", "uprobe_events",
	  "CONFIG_UPROBE_EVENTS", perf_lack, .trial = try_uprobe },
	{ "BTF", "kernel types: args[] of fbt, curthread->, casts to structs",
	  "the place of task_struct.pid", .lack = types_lack },
	{ "function symbols", "names in stack(), func() and mod()", "the address of _stext",
	  .lack = function_symbols_lack },
	{ "data symbols", "`variables and curthread", "the address of init_task",
	  .lack = data_symbols_lack },
	{ "kernel memory", "curthread; `variables in BEGIN, END and ticks", "a read of /proc/kcore",
	  .lack = memory_lack },
};

static const struct self_test self_tests[] = {
	{ FEATURE_EPROBE_POINTERS, FEATURE_EPROBE, "an event probe fetches all of a pointer",
	  "system calls are probed at their handlers" },
	{ FEATURE_EPROBE_FILTER, FEATURE_EPROBE, "an event probe takes a condition",
	  "its records are filtered later" },
	{ FEATURE_USER_LOADS, FEATURE_KPROBE, "a plain fetch, such as an array, reads user memory",
	  "memory is copied a word at a time, or before Linux 5.3 not at all" },
	{ FEATURE_UNIQUE_NAMES, FEATURE_KPROBE, "a kprobe on a name that occurs twice is refused",
	  "names are counted in /proc/kallsyms" },
	{ FEATURE_KPROBE_MISSES, FEATURE_KPROBE, "a fetch that faults is not counted as a miss",
	  "a second kprobe counts the misses" },
	{ FEATURE_RETURN_MISSES, FEATURE_KPROBE, "a return that finds no slot is counted",
	  "a second kprobe counts those" },
	{ FEATURE_RETURN_STACKS, FEATURE_KPROBE, "the stack at a return has the caller",
	  "a return's stack is taken at the entry" },
	{ FEATURE_STACK_TRIGGER, FEATURE_STACKS, "a stacktrace trigger writes to its instance",
	  "probes with stacks get an instance of their own" },
	{ FEATURE_STRING_LENGTHS, FEATURE_UPROBE, "a uprobe shows whether a load faulted",
	  "a kprobe tells zeros from unreadable memory" },
	{ FEATURE_PERF_THREADS, FEATURE_PERF, "a perf event passes to threads and not to children",
	  "children's samples are thrown away" },
};

static const char *lack_of(struct system *system, const struct feature *feature)
{
	if (feature->file && !tracing_has(live_system_tracefs(system), feature->file))
		return arena_printf(&system->arena, "the kernel needs %s", feature->option);
	if (!feature->file && !feature->lack)
		return system_lacks(system, feature->feature);
	return feature->lack ? feature->lack(system) : NULL;
}

static void print_feature(struct system *system, const struct feature *feature)
{
	const char *lack = lack_of(system, feature);
	DIAG(cause);

	if (lack) {
		print_row(feature->name, "missing", feature->enables);
		print_detail(lack);
		return;
	}

	enum verdict verdict = feature->trial ? trial_hold(live_system_tracefs(system),
							   feature->trial, feature->subject, &cause)
					      : VERDICT_PASS;

	print_row(feature->name, verdict == VERDICT_PASS ? "ok" : "broken", feature->enables);
	printf("    tried: %s\n", feature->tried);
	if (verdict == VERDICT_FAIL)
		printf("    the answer was wrong, or did not come\n");
	else if (verdict == NO_VERDICT)
		print_detail(cause.text.bytes);
}

static void print_features(struct system *system, bool can_look)
{
	print_row("FEATURE", "STATE", "ENABLES");
	print_row("tracefs", can_look ? "ok" : "missing", "all live tracing");
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		if (can_look)
			print_feature(system, &features[i]);
		else
			print_row(features[i].name, "unknown", features[i].enables);
	}
}

static void print_self_tests(struct system *system)
{
	putchar('\n');
	print_row("SELF-TEST", "RESULT", "WHETHER");
	for (size_t i = 0; i < COUNT_OF(self_tests); i++) {
		const struct self_test *test = &self_tests[i];

		if (system_lacks(system, test->needs))
			continue;

		const char *lack = system_lacks(system, test->feature);

		print_row(feature_title(test->feature), lack ? "no" : "yes", test->tried);
		if (lack)
			printf("    %s\n    instead: %s\n", lack, test->instead);
	}
}

/* One failure stands for the test's others, which mostly follow from it. */
static const char *layout_failure(struct system *system, const struct layout_test *test)
{
	for (const enum kernel_member *member = test->members; *member; member++)
		if (!system_member(system, *member))
			return system->kernel.members[*member].failure;
	return NULL;
}

static void print_layout_tests(struct system *system)
{
	putchar('\n');
	print_row("LAYOUT TEST", "RESULT", "FINDS, WITHOUT TYPES, WHAT THESE READ");
	for (const struct layout_test *const *test = layout_tests; *test; test++) {
		const char *failure = layout_failure(system, *test);

		print_row((*test)->name, failure ? "failed" : "found", (*test)->serves);
		if (failure)
			print_detail(failure);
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

	live_system_repeat_self_tests(system);

	bool can_look = system_catalog(system, diag);

	print_features(system, can_look);
	if (can_look) {
		print_self_tests(system);
		if (system_lacks(system, FEATURE_BTF) && system_has(system, FEATURE_KPROBE))
			print_layout_tests(system);
		print_plans(options);
		print_missing_options(system);
		mention_leftovers(live_system_tracefs(system), diag);
	}
	system_free(system);
	return diag_failed(diag) ? -1 : 0;
}
