#include "backend-tracefs/system/live_features.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend-tracefs/kernel/speller.h"
#include "backend-tracefs/system/layout_tests.h"
#include "backend-tracefs/system/releases.h"
#include "backend-tracefs/system/self_tests.h"
#include "backend-tracefs/system/trial_subjects.h"
#include "backend-tracefs/tracefs/confinement.h"

/* A feature needs each of the parts that its row has. */
struct feature_test {
	const char
		*lack; /* if it is in -x without, lacks the file or the words, or fails the trial */
	unsigned without;
	enum kernel_feature trial_needs;
	const char *file;  /* in tracefs */
	const char *words; /* in its README */
	const char *(*test)(struct feature_search *search);
	trial_body *trial;
};

static bool has_tracefs(struct feature_search *search)
{
	DIAG(ignored);

	/* Given no instance, libtracefs would mount tracefs. */
	return system_catalog(search->system, &ignored) && search->tracefs;
}

struct boot_cache *feature_search_cache(struct feature_search *search)
{
	static const char *const folders[] = { "/run", "/dev/shm", NULL };

	if (!search->has_read_verdicts)
		boot_cache_open(&search->verdicts, folders);
	search->has_read_verdicts = true;
	return &search->verdicts;
}

void feature_search_find_member(struct feature_search *search, enum kernel_member member)
{
	if (has_tracefs(search))
		layout_tests_find(search->system, search->tracefs, feature_search_cache(search),
				  search->repeats_self_tests, member);
}

static enum verdict self_test(struct feature_search *search, const char *name, trial_body *body,
			      const void *subject, struct diag *diag)
{
	if (!has_tracefs(search)) {
		diag_fail(diag, "tracefs cannot be used");
		return NO_VERDICT;
	}

	struct boot_cache *cache = feature_search_cache(search);
	enum verdict verdict =
		search->repeats_self_tests ? NO_VERDICT : boot_cache_find(cache, name);

	if (verdict == NO_VERDICT)
		verdict = trial_hold(search->tracefs, body, subject, diag);
	boot_cache_add(cache, name, verdict);
	return verdict;
}

/* A feature that could not be tested is not relied on. */
static const char *find_fault(struct feature_search *search, const char *name, trial_body *body,
			      const char *fault)
{
	DIAG(cause);
	enum verdict verdict = self_test(search, name, body, NULL, &cause);

	if (verdict != NO_VERDICT)
		return verdict == VERDICT_PASS ? NULL : fault;
	return arena_printf(&search->system->arena, "the self-test '%s' could not be run: %.*s",
			    name, (int)strcspn(cause.text.bytes, "\n"), cause.text.bytes);
}

/* With no verdict, the run itself will meet the error and report it. */
bool feature_search_refuses_kprobe(struct feature_search *search, const char *function)
{
	autofree char *name = xasprintf("kprobe %s", function);
	DIAG(ignored);

	return self_test(search, name, try_kprobe_on, function, &ignored) == VERDICT_FAIL;
}

bool feature_search_misses_work(struct feature_search *search, enum work_kind kind,
				const char *function)
{
	autofree char *name =
		xasprintf("%s %s", kind == SENT_PACKETS ? "packets" : "vectors", function);
	DIAG(ignored);

	return system_has(search->system, FEATURE_KPROBE) &&
	       self_test(search, name,
			 kind == SENT_PACKETS ? try_packets_through : try_vectors_through, function,
			 &ignored) == VERDICT_FAIL;
}

static bool is_call_register(struct feature_search *search, const char *name)
{
	const struct call_handlers *handlers = system_handlers(search->system);
	autofree char *test = xasprintf("call-register %s", name);
	autofree char *probe = xasprintf("%sgetpgid first=+%d(%%%s):u64", handlers->prefix,
					 handlers->argument_offsets[0], name);
	DIAG(ignored);

	return self_test(search, test, try_argument_at_return, probe, &ignored) == VERDICT_PASS;
}

/* In the record of raw_syscalls:sys_enter, the first argument follows 8 bytes and the number. */
static bool is_sample_register(struct feature_search *search, const char *name)
{
	struct system *system = search->system;
	struct speller speller = { system, &system->arena, .site = FUNCTION(perf_misc_flags) };
	const char *fetch = speller_spell(
		&speller, speller_resolve(&speller, LOAD(SAMPLED_RECORD(REGISTER(name)),
							 8 + system->kernel.word_size)));

	if (speller.obstacle || site_obstacle(system, speller.site, false))
		return false;

	autofree char *test = xasprintf("sample-register %s", name);
	autofree char *probe =
		xasprintf("%s first=%s", site_resolve(system, speller.site).name, fetch);
	DIAG(ignored);

	return self_test(search, test, try_argument_in_sample, probe, &ignored) == VERDICT_PASS;
}

bool feature_search_is_kept_in(struct feature_search *search, enum kept_pointer pointer,
			       const char *name)
{
	return (pointer == KEPT_CALL ? is_call_register : is_sample_register)(search, name);
}

static bool readme_mentions(struct feature_search *search, const char *words)
{
	if (!search->readme.length && has_tracefs(search))
		tracing_load(search->tracefs, "README", &search->readme);
	return strstr(strbuf_text(&search->readme), words);
}

/* With either switch off, a kprobe is accepted and never fires. */
static const char *test_kprobes(struct feature_search *search)
{
	const struct arch *arch = system_arch(search->system);

	if (file_starts_with(KPROBES_SWITCH, "0"))
		return "kprobes are switched off (in " KPROBES_SWITCH ")";
	if (arch && arch->ftrace_may_bar_kprobes &&
	    feature_search_refuses_kprobe(search, TRIAL_FUNCTION))
		return "the kernel takes no kprobe where ftrace patches a function, as in Linux "
		       "6.12 on riscv64";
	return function_probes_are_off();
}

static bool version_is(bool (*unsafe)(const char *release, const char *signature))
{
	struct utsname kernel;
	STRBUF(signature);

	uname(&kernel);

	const char *debian = strstr(kernel.version, " Debian ");

	if (debian)
		strbuf_add(&signature, debian + strlen(" Debian"),
			   1 + strcspn(debian + strlen(" Debian "), " "));
	else
		strbuf_read_file(&signature, AT_FDCWD, "/proc/version_signature",
				 LARGEST_KERNEL_FILE);
	return unsafe(kernel.release, strbuf_text(&signature));
}

static const char *test_eprobes(UNUSED struct feature_search *search)
{
	if (version_is(eprobes_may_crash))
		return "the kernel's event probes (CONFIG_PROBE_EVENTS) can crash it: they are "
		       "safe from Linux 6.0, and in 5.15 from 5.15.80";
	return NULL;
}

static const char *test_uprobe_strings(UNUSED struct feature_search *search)
{
	if (version_is(uprobe_strings_may_overrun))
		return "a long string can overrun the buffer of the kernel's uprobes: they are "
		       "safe from Linux 6.12, 6.6.63 and 6.1.119";
	return NULL;
}

static const char *test_return_stacks(struct feature_search *search)
{
	const struct arch *arch = system_arch(search->system);

	return arch && arch->kretprobes_lack_stack
		       ? "a stack trace in a kretprobe misses the caller on riscv64, and can crash "
			 "the kernel on 32-bit Arm"
		       : NULL;
}

static const char *test_user_loads(struct feature_search *search)
{
	bool by_kprobe = system_has(search->system, FEATURE_KPROBE);

	return system_lacks(search->system, by_kprobe ? FEATURE_KPROBE : FEATURE_EPROBE)
		       ?: find_fault(search, feature_title(FEATURE_USER_LOADS),
				     by_kprobe ? try_user_load_by_kprobe : try_user_load_by_eprobe,
				     "the kernel's probes read user memory only where they can ask "
				     "for it "
				     "(Linux 5.3)");
}

static const char *test_dynamic_events(struct feature_search *search)
{
	return has_tracefs(search) && tracing_has_dynamic_events(search->tracefs)
		       ? NULL
		       : "each kind of probe has a file of its own (until Linux 5.2)";
}

static const char *test_types(struct feature_search *search)
{
	return kernel_types_absence(system_types(search->system));
}

#define NO_PERF "the kernel has no perf events (CONFIG_PERF_EVENTS)"

static const char *test_perf(UNUSED struct feature_search *search)
{
	return access("/proc/sys/kernel/perf_event_paranoid", F_OK) == 0 ? NULL : NO_PERF;
}

/* The kernel looks for flags that it does not know before it looks at anything else. */
static const char *test_perf_threads(UNUSED struct feature_search *search)
{
	struct perf_event_attr attributes = {
		PERF_TYPE_SOFTWARE, sizeof(attributes), PERF_COUNT_SW_DUMMY,
		.disabled = true,   .inherit = true,	.inherit_thread = true,
	};
	autoclose int fd =
		syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 && errno == EINVAL
		       ? "the kernel's perf events cannot tell a thread from a child (Linux 5.13)"
		       : NULL;
}

static const char *test_compat(struct feature_search *search)
{
	const struct arch *arch = system_arch(search->system);

	if (arch && arch->compat_abi &&
	    (arch->compat_marker
		     ? access(arch->compat_marker, F_OK) == 0
		     : system_function(search->system, arch->compat_dispatch)->name != NULL))
		return NULL;
	return "the kernel runs no 32-bit programs";
}

static const char *test_hist_arithmetic(struct feature_search *search)
{
	const char *lack = system_lacks(search->system, FEATURE_HIST);

	if (lack || readme_mentions(search, "a numeric literal"))
		return lack;
	return "the kernel's hist triggers have no constants (Linux 5.16)";
}

static const char *test_function_tracer(UNUSED struct feature_search *search)
{
	return function_probes_are_off();
}

/* These are the top level's settings, but every instance's graph tracer obeys them. */
static bool graph_is_unrestricted(struct tracefs_instance *tracefs)
{
	return tracing_starts_with(tracefs, "set_graph_function", "#### all") &&
	       tracing_starts_with(tracefs, "set_graph_notrace", "#### no") &&
	       tracing_starts_with(tracefs, "max_graph_depth", "0") &&
	       tracing_starts_with(tracefs, "tracing_thresh", "0");
}

#define NO_GRAPH_TRACER                                                                          \
	"it needs Linux 6.10 with CONFIG_FUNCTION_GRAPH_TRACER, and no graph filter at the top " \
	"level"

static const char *test_graph_tracer(struct feature_search *search)
{
	const char *lack = system_lacks(search->system, FEATURE_FUNCTION_TRACER);

	if (lack || (graph_is_unrestricted(search->tracefs) &&
		     system_function(search->system, FN_allocate_fgraph_ops)->name))
		return lack;
	return NO_GRAPH_TRACER;
}

#define NO_HWLAT "the kernel has no hwlat tracer (CONFIG_HWLAT_TRACER)"

static const char *test_hwlat(struct feature_search *search)
{
	return tracefs_tracer_available(tracefs_instance_get_trace_dir(search->tracefs), "hwlat")
		       ? NULL
		       : NO_HWLAT;
}

static const struct feature_test tests[FEATURE_COUNT] = {
	[FEATURE_HIST] = { "the kernel has no hist triggers (CONFIG_HIST_TRIGGERS)", WITHOUT_HIST,
			   .file = "events/sched/sched_switch/hist" },
	[FEATURE_EPROBE] = { "the kernel has no event probes (Linux 5.15, with "
			     "CONFIG_PROBE_EVENTS)",
			     WITHOUT_EPROBE, .words = "<attached-group>", .test = test_eprobes },
	[FEATURE_EPROBE_POINTERS] = { "the kernel's event probes read only one byte of a 'char *' "
				      "field (a fault that was fixed in July 2026)",
				      .trial = try_eprobe_pointer, .trial_needs = FEATURE_EPROBE },
	[FEATURE_EPROBE_FILTER] = { "the kernel's event probes take no condition (Linux 6.1)",
				    .trial = try_eprobe_filter, .trial_needs = FEATURE_EPROBE },
	[FEATURE_KPROBE_MISSES] = { "the kernel counts a fetch that faults as a miss (until Linux "
				    "5.14)",
				    .trial = try_faulting_kprobe, .trial_needs = FEATURE_KPROBE },
	[FEATURE_UNIQUE_NAMES] = { "a kprobe on a name that occurs twice takes the first (until "
				   "Linux 6.6)",
				   .trial = try_shared_name, .trial_needs = FEATURE_KPROBE },
	[FEATURE_RETURN_SLOTS] = { "the kernel's kretprobes have a fixed number of slots (until "
				   "Linux 4.12)",
				   .words = "maxactive" },
	[FEATURE_RETURN_MISSES] = { "the kernel does not count the returns that it misses (until "
				    "Linux 5.17)",
				    .words = "maxactive", .trial = try_crowded_kretprobe,
				    .trial_needs = FEATURE_KPROBE },
	[FEATURE_RETURN_STACKS] = { "the kernel's stacks end at a function whose return is probed "
				    "(until Linux 5.16)",
				    .test = test_return_stacks, .trial = try_return_stack,
				    .trial_needs = FEATURE_KPROBE },
	[FEATURE_STACK_TRIGGER] = { "the kernel's stacktrace trigger writes to the top-level "
				    "buffer (until Linux 5.17)",
				    .trial = try_stack_trigger, .trial_needs = FEATURE_STACKS },
	[FEATURE_STRING_LENGTHS] = { "the kernel's uprobes do not tell a bad pointer from a bad "
				     "string (until Linux 6.5)",
				     .test = test_uprobe_strings, .trial = try_string_lengths,
				     .trial_needs = FEATURE_UPROBE },
	[FEATURE_USER_LOADS] = { .test = test_user_loads },
	[FEATURE_DYNAMIC_EVENTS] = { .test = test_dynamic_events },
	[FEATURE_SEMAPHORES] = { "the kernel does not raise the semaphores of USDT probes (Linux "
				 "4.20)",
				 .words = "ref_ctr_offset" },
	[FEATURE_KPROBE] = { "the kernel has no kprobe events (CONFIG_KPROBE_EVENTS)",
			     WITHOUT_KPROBE, .file = "kprobe_events", .test = test_kprobes },
	[FEATURE_BTF] = { .test = test_types },
	[FEATURE_PERF] = { NO_PERF, WITHOUT_PERF, .test = test_perf },
	[FEATURE_PERF_THREADS] = { .test = test_perf_threads },
	[FEATURE_COMPAT] = { .test = test_compat },
	[FEATURE_STACKS] = { "the kernel records no stacks (CONFIG_STACKTRACE)",
			     .file = "events/ftrace/kernel_stack/format" },
	[FEATURE_UPROBE] = { "the kernel has no uprobe events (CONFIG_UPROBE_EVENTS)",
			     .file = "uprobe_events" },
	[FEATURE_HIST_ARITHMETIC] = { .test = test_hist_arithmetic },
	[FEATURE_FUNCTION_LIST] = { "the kernel does not list its functions for tracing "
				    "(CONFIG_DYNAMIC_FTRACE)",
				    .file = "available_filter_functions" },
	/* Nothing announces it. That file came in the next release. */
	[FEATURE_FUNCTION_LINES] = { "the function tracer's filter takes only names (until Linux "
				     "5.1)",
				     .file = "error_log" },
	[FEATURE_FUNCTION_TRACER] = { "the kernel has no function tracer (CONFIG_FUNCTION_TRACER)",
				      .file = "events/ftrace/function/format",
				      .test = test_function_tracer },
	[FEATURE_GRAPH_TRACER] = { NO_GRAPH_TRACER, .file = "set_graph_function",
				   .test = test_graph_tracer },
	[FEATURE_HWLAT_TRACER] = { NO_HWLAT, .file = "available_tracers", .test = test_hwlat },
	[FEATURE_FPROBE] = { "the kernel has no fprobe events (Linux 6.5, with "
			     "CONFIG_FPROBE_EVENTS)",
			     WITHOUT_KPROBE, .words = "f[:[<group>/]",
			     .test = test_function_tracer },
	[FEATURE_FETCH_ARGUMENTS] = { "the kernel's probes cannot name a function's arguments "
				      "(Linux 4.20)",
				      .words = "$arg<N>" },
	[FEATURE_FETCH_CONSTANTS] = { "the kernel's probes have no constants (Linux 5.4)",
				      .words = "\\imm-value" },
	[FEATURE_FETCH_ARRAYS] = { "the kernel's probes cannot fetch arrays (Linux 4.20)",
				   .words = "<array-size>" },
	[FEATURE_FETCH_USER] = { "the kernel's probes cannot ask for user memory (Linux 5.3)",
				 .words = "ustring" },
};

const char *feature_search_run(struct feature_search *search, enum kernel_feature feature)
{
	const struct feature_test *test = &tests[feature];

	if ((search->system->options->without & test->without) ||
	    (test->file && !(has_tracefs(search) && tracing_has(search->tracefs, test->file))) ||
	    (test->words && !readme_mentions(search, test->words)))
		return test->lack;

	const char *lack = test->test ? test->test(search) : NULL;

	if (lack || !test->trial)
		return lack;
	return system_lacks(search->system, test->trial_needs)
		       ?: find_fault(search, feature_title(feature), test->trial, test->lack);
}

void feature_search_free(struct feature_search *search)
{
	boot_cache_close(&search->verdicts);
	strbuf_free(&search->readme);
	tracing_close(&search->tracefs);
}
