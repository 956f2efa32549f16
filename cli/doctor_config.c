#include "cli/doctor_config.h"

#include <stdio.h>
#include <unistd.h>

#include "backend-tracefs/system/live_system.h"

enum config_option {
	NO_OPTION,
	MODULES,
	KPROBES,
	KPROBE_EVENTS,
	PERF_EVENTS,
	UPROBE_EVENTS,
	FTRACE_SYSCALLS,
	HIST_TRIGGERS,
	FUNCTION_TRACER,
	DYNAMIC_FTRACE,
	FUNCTION_GRAPH_TRACER,
	HWLAT_TRACER,
	KALLSYMS,
	DEBUG_KERNEL,
	KALLSYMS_ALL,
	PROC_KCORE,
	OPTION_COUNT
};

/*
 * A kernel seldom says how it was built, so each option is known by a file or a symbol. A feature
 * that is there but switched off, forbidden or too old is not an option's to add.
 */
static const struct option_row {
	const char *name;
	const char *file; /* in tracefs, unless it starts with a slash */
	const char *symbol;
	unsigned without;
	bool is_only_a_means; /* it is wanted only by an option that depends on it */
	enum config_option depends_on;
	enum config_option comes_with[3]; /* any of which selects it, or makes it the default */
} rows[OPTION_COUNT] = {
	[MODULES] = { "MODULES", "/proc/modules", .is_only_a_means = true },
	[KPROBES] = { "KPROBES", .symbol = "register_kprobe", .is_only_a_means = true,
		      .depends_on = MODULES },
	[KPROBE_EVENTS] = { "KPROBE_EVENTS", "kprobe_events", .without = WITHOUT_KPROBE,
			    .depends_on = KPROBES },
	[PERF_EVENTS] = { "PERF_EVENTS", "/proc/sys/kernel/perf_event_paranoid",
			  .without = WITHOUT_PERF },
	[UPROBE_EVENTS] = { "UPROBE_EVENTS", "uprobe_events", .depends_on = PERF_EVENTS },
	[FTRACE_SYSCALLS] = { "FTRACE_SYSCALLS", .file = "events/syscalls/enable" },
	[HIST_TRIGGERS] = { "HIST_TRIGGERS", "events/sched/sched_switch/hist",
			    .without = WITHOUT_HIST },
	[FUNCTION_TRACER] = { "FUNCTION_TRACER", .file = "set_ftrace_pid" },
	[DYNAMIC_FTRACE] = { "DYNAMIC_FTRACE", "available_filter_functions",
			     .comes_with = { FUNCTION_TRACER } },
	[FUNCTION_GRAPH_TRACER] = { "FUNCTION_GRAPH_TRACER", "max_graph_depth",
				    .comes_with = { FUNCTION_TRACER } },
	[HWLAT_TRACER] = { "HWLAT_TRACER", .file = "hwlat_detector" },
	[KALLSYMS] = { "KALLSYMS", "/proc/kallsyms",
		       .comes_with = { KPROBES, FTRACE_SYSCALLS, FUNCTION_TRACER } },
	/* Nothing shows it. */
	[DEBUG_KERNEL] = { "DEBUG_KERNEL", .is_only_a_means = true },
	[KALLSYMS_ALL] = { "KALLSYMS_ALL", .symbol = "init_task", .depends_on = DEBUG_KERNEL },
	[PROC_KCORE] = { "PROC_KCORE", .file = "/proc/kcore" },
};

static bool is_set(struct system *system, const struct option_row *row)
{
	if (system->options->without & row->without)
		return false;
	if (row->symbol)
		return kernel_symbols_find(system_symbols(system), NULL, row->symbol);
	if (row->file && *row->file != '/')
		return tracing_has(live_system_tracefs(system), row->file);
	return row->file && access(row->file, F_OK) == 0;
}

static void want(struct system *system, enum config_option option, bool wanted[OPTION_COUNT])
{
	for (; option && !is_set(system, &rows[option]); option = rows[option].depends_on)
		wanted[option] = true;
}

static bool comes_anyway(const struct option_row *row, const bool wanted[OPTION_COUNT])
{
	for (size_t i = 0; i < COUNT_OF(row->comes_with); i++)
		if (wanted[row->comes_with[i]])
			return true;
	return false;
}

void print_missing_options(struct system *system)
{
	bool wanted[OPTION_COUNT] = { 0 };
	STRBUF(lines);

	for (enum config_option option = 1; option < OPTION_COUNT; option++)
		if (!rows[option].is_only_a_means)
			want(system, option, wanted);
	for (enum config_option option = 1; option < OPTION_COUNT; option++)
		if (wanted[option] && !comes_anyway(&rows[option], wanted))
			strbuf_printf(&lines, "    CONFIG_%s=y\n", rows[option].name);
	if (lines.length)
		printf("\nTo add what this kernel was built without, put these in its .config and "
		       "run "
		       "'make olddefconfig':\n%s",
		       lines.bytes);
	if (system_lacks(system, FEATURE_BTF))
		printf("\nTypes need no new kernel: see -x types. To have them built in takes "
		       "CONFIG_DEBUG_INFO_BTF,\nwhich depends on CONFIG_BPF_SYSCALL and on debug "
		       "information.\n");
}
