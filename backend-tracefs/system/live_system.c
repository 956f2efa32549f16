#include "backend-tracefs/system/live_system.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend-tracefs/system/kept_symbols.h"
#include "backend-tracefs/system/live_features.h"
#include "backend-tracefs/task/procfs.h"
#include "backend-tracefs/tracefs/live_catalog.h"

struct live_system {
	struct system system;
	struct utsname name;
	struct feature_search features;
	struct strbuf functions; /* the kernel is slow to list them, and each plan asks */
};

static struct live_system *live_of(struct system *system)
{
	return CONTAINER_OF(system, struct live_system, system);
}

struct tracefs_instance *live_system_tracefs(struct system *system)
{
	return live_of(system)->features.tracefs;
}

void live_system_repeat_self_tests(struct system *system)
{
	live_of(system)->features.repeats_self_tests = true;
}

/* uname() may be made to hide the kernel's word size, but not the layout of its buffers. */
static int check_word_size(struct tracefs_instance *tracefs, struct diag *diag)
{
	STRBUF(layout);

	if (sizeof(long) == sizeof(uint64_t) ||
	    tracing_load(tracefs, "events/header_page", &layout) < 0 ||
	    !strstr(strbuf_text(&layout), "commit;\toffset:8;\tsize:8;"))
		return 0;
	return diag_fail(diag,
			 "this is a 32-bit build of dtracefs, and the kernel has 64 bits: use the "
			 "static build for the kernel's processor, which needs no libraries");
}

static struct catalog *open_events(struct system *system, struct diag *diag)
{
	struct tracefs_instance *tracefs = live_of(system)->features.tracefs = tracing_open(diag);

	return tracefs && check_word_size(tracefs, diag) == 0 ? live_catalog_create(tracefs) : NULL;
}

static const char *find_lack(struct system *system, enum kernel_feature feature)
{
	return feature_search_run(&live_of(system)->features, feature);
}

static bool refuses_kprobe(struct system *system, const char *function)
{
	return feature_search_refuses_kprobe(&live_of(system)->features, function);
}

static bool is_kept_in(struct system *system, enum kept_pointer pointer, const char *name)
{
	return feature_search_is_kept_in(&live_of(system)->features, pointer, name);
}

static void find_member(struct system *system, enum kernel_member member)
{
	feature_search_find_member(&live_of(system)->features, member);
}

static bool misses_work(struct system *system, enum work_kind kind, const char *function)
{
	return feature_search_misses_work(&live_of(system)->features, kind, function);
}

static struct kernel_types *open_types(struct system *system)
{
	return kernel_types_create(
		system->options->without & WITHOUT_BTF
			? "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)" HOW_TO_GIVE_TYPES
			: NULL);
}

static struct kernel_symbols *open_symbols(struct system *system)
{
	struct kernel_symbols *symbols = kernel_symbols_create(fopen("/proc/kallsyms", "re"));

	kept_symbols_attach(symbols, feature_search_cache(&live_of(system)->features),
			    "/sys/module");
	return symbols;
}

static int list_functions(struct system *system, struct strbuf *text, struct diag *diag)
{
	struct strbuf *kept = &live_of(system)->functions;

	if (!kept->length && tracing_read(live_system_tracefs(system), "available_filter_functions",
					  kept, diag) < 0) {
		strbuf_free(kept);
		return -1;
	}
	strbuf_add(text, strbuf_text(kept), kept->length);
	return 0;
}

static struct kernel_memory *open_memory(UNUSED struct system *system, struct diag *diag)
{
	return kernel_memory_open(diag);
}

static bool can_give(UNUSED struct system *system, UNUSED const struct event_format *event)
{
	return true;
}

static bool has_cpu(struct system *system, int64_t cpu)
{
	return cpu < system->kernel.cpu_count;
}

static void seed_tasks(struct system *system, struct task_table *table, unsigned details,
		       bool only_own)
{
	if (only_own)
		procfs_seed_process(table, system->tracer_pid, details);
	else
		procfs_seed_all(table, details);
}

static int32_t find_parent(UNUSED struct system *system, int32_t pid)
{
	return procfs_parent(pid);
}

static int check(UNUSED struct system *system, UNUSED struct diag *diag)
{
	return 0;
}

static void free_system(struct system *system)
{
	struct live_system *live = live_of(system);

	if (system->kernel.events)
		live_catalog_free(system->kernel.events);
	strbuf_free(&live->functions);
	feature_search_free(&live->features);
	free(live);
}

struct system *live_system_create(const struct options *options)
{
	static const struct system_ops ops = {
		open_events,	find_lack,   open_types,     open_symbols,
		list_functions, open_memory, can_give,	     has_cpu,
		seed_tasks,	find_parent, .check = check, .free = free_system,
		refuses_kprobe, is_kept_in,  find_member,    misses_work,
	};
	struct live_system *live = xcalloc(1, sizeof(*live));
	struct system *system = live->features.system = &live->system;

	system_init(system, &ops, options);
	uname(&live->name);
	system->kernel.machine = live->name.machine;
	system->kernel.word_size = sizeof(long);
	system->kernel.cpu_count = get_nprocs_conf();
	system->tracer_pid = getpid();
	return system;
}
