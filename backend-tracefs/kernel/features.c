#include "backend-tracefs/kernel/features.h"

#include <fcntl.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"

static bool readme_mentions(struct system *system, const char *text)
{
	if (!system->readme.length)
		tracing_load(system->tracefs, "README", &system->readme);
	return strstr(strbuf_text(&system->readme), text);
}

/* With either switch off, a kprobe is accepted and never fires. */
static const char *kprobes_lack(const struct system *system, bool allowed)
{
	if (!allowed || !tracing_has(system->tracefs, "kprobe_events"))
		return "the kernel has no kprobe events (CONFIG_KPROBE_EVENTS)";
	if (file_starts_with(KPROBES_SWITCH, "0"))
		return "kprobes are switched off (in " KPROBES_SWITCH ")";
	return function_probes_are_off();
}

const char *system_lacks(struct system *system, enum kernel_feature feature)
{
	bool allowed = !(system->options->without & feature);

	if (feature == FEATURE_BTF)
		return kernel_types_absence(system_types(system));
	if (system->recording)
		return "the recording does not hold it (to record it, run this script with "
		       "--record)";
	switch (feature) {
	case FEATURE_HIST:
		if (allowed && tracing_has(system->tracefs, "events/sched/sched_switch/hist"))
			return NULL;
		return "the kernel has no hist triggers (CONFIG_HIST_TRIGGERS)";
	case FEATURE_KPROBE:
		if (!system->has_tried_kprobes)
			system->kprobes_lack = kprobes_lack(system, allowed);
		system->has_tried_kprobes = true;
		return system->kprobes_lack;
	case FEATURE_EPROBE:
		if (allowed && readme_mentions(system, "<attached-group>"))
			return NULL;
		return "the kernel has no event probes (Linux 5.15, with CONFIG_PROBE_EVENTS)";
	default:
		if (allowed && access("/proc/sys/kernel/perf_event_paranoid", F_OK) == 0)
			return NULL;
		return "the kernel has no perf events (CONFIG_PERF_EVENTS)";
	}
}

const char *system_lacks_hist_arithmetic(struct system *system)
{
	const char *lack = system_lacks(system, FEATURE_HIST);

	if (lack || readme_mentions(system, "a numeric literal"))
		return lack;
	return "the kernel's hist triggers have no constants (Linux 5.16)";
}

bool system_runs_32_bit_programs(struct system *system)
{
	const struct arch *arch = system_arch(system);

	if (!arch || !arch->compat_abi)
		return false;
	if (system->recording)
		return true;
	return arch->compat_marker ? !access(arch->compat_marker, F_OK)
				   : kernel_symbols_find(system_symbols(system), "vmlinux",
							 arch->compat_dispatch) != NULL;
}

bool system_has_function(struct system *system, const char *name)
{
	if (system_lacks(system, FEATURE_KPROBE))
		return false;

	const struct kernel_symbol *symbol =
		kernel_symbols_find(system_symbols(system), NULL, name);

	return symbol && symbol->is_code;
}
