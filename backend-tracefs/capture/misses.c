#include "backend-tracefs/capture/misses.h"

#include <inttypes.h>

#include "backend-tracefs/capture/define.h"
#include "dcore/base/text.h"

/* What a kretprobe makes a function return to, in the kernels that miscount. */
static const char *const trampolines[] = { "kretprobe_trampoline", "__kretprobe_trampoline" };

/* "vfs_read+0x5". It differs from the function's own site's name even for a distance of 0. */
static struct site site_within(struct plan *plan, struct site site, unsigned distance)
{
	const char *plus = strchrnul(site.name, '+');

	return (struct site){ SITE_FUNCTION,
			      .name = arena_printf(&plan->arena, "%.*s+0x%llx",
						   (int)(plus - site.name), site.name,
						   strtoull(plus, NULL, 0) + distance) };
}

/* No handler of a kprobe, and no interrupt, makes a system call. */
static bool is_call_handler(struct system *system, const char *name)
{
	const struct call_handlers *handlers = system_handlers(system);

	for (size_t i = 0;
	     handlers && i < COUNT_OF(handlers->compat_prefixes) && handlers->compat_prefixes[i];
	     i++)
		if (text_starts_with(name, handlers->compat_prefixes[i]))
			return true;
	return handlers && text_starts_with(name, handlers->prefix);
}

/*
 * The kernel takes no kprobe on an instruction that it patches itself. It writes no records, but
 * only an enabled kprobe can be missed.
 */
static const char *define_stand_in(struct plan *plan, struct site site)
{
	const char **name = table_insert(plan->stand_ins, site.name, strlen(site.name), NULL);

	if (*name)
		return *name;
	*name = define_event(plan, site, "", NULL);
	vec_last(&plan->steps.phases[PHASE_DEFINE])->may_be_refused = true;

	struct instance *instance = plan_instance(plan, STOPPED_INSTANCE);
	autofree char *path =
		xasprintf("%s/events/%s/%s/enable", instance->path, plan->group, *name);

	steps_add(&plan->steps, PHASE_ENABLE,
		  (struct step){ STEP_WRITE, path, "1", .may_be_refused = true });
	return *name;
}

static uint64_t find_trampoline(struct system *system)
{
	for (size_t i = 0; i < COUNT_OF(trampolines); i++) {
		const struct kernel_symbol *symbol =
			kernel_symbols_find(system_symbols(system), NULL, trampolines[i]);

		if (symbol)
			return symbol->address;
	}
	return 0;
}

static void count_lost_return(UNUSED void *context, const struct hit *hit)
{
	hit->run->missed_count++;
	run_lose_firing(hit->run, FTRACE_BUFFERS);
}

/* Of the kprobes at one address, the oldest runs last. Returns false if it cannot be done. */
static bool watch_return_address(struct plan *plan, struct site site)
{
	const struct arch *arch = system_arch(plan->system);
	uint64_t trampoline = arch && arch->return_address ? find_trampoline(plan->system) : 0;
	DIAG(ignored);
	struct tap *tap =
		trampoline ? plan_tap(plan, site_within(plan, site, 0), NO_LOC, &ignored) : NULL;

	if (!tap || tap->is_defined)
		return tap;

	const char *filter = arena_printf(&plan->arena, "%s!=%#" PRIx64,
					  tap_fetch(tap, arch->return_address)->name, trampoline);

	tap_listen(tap, (struct listener){ count_lost_return, .filter = filter });
	define_tap(tap);
	return true;
}

static bool counts_faults_as_misses(struct system *system, bool may_fault)
{
	return may_fault && system_lacks(system, FEATURE_KPROBE_MISSES);
}

bool lost_returns_need_watch(struct system *system, bool may_fault)
{
	return system_lacks(system, FEATURE_RETURN_MISSES) ||
	       counts_faults_as_misses(system, may_fault);
}

struct miss_count *plan_miss_count(struct plan *plan, struct site site, bool may_fault)
{
	struct system *system = plan->system;
	const struct arch *arch = system_arch(system);
	struct miss_count *count =
		vec_push(&plan->miss_counts, arena_new(&plan->arena, struct miss_count));
	bool is_return = site.kind == SITE_RETURN;

	count->site = site;
	/* A companion misses only kprobes' samples, which are not for it. A script counts none. */
	if (site.filter || plan->tracer_name) {
		count->is_ignored = true;
		return count;
	}

	bool counts_faults = counts_faults_as_misses(system, may_fault);
	const char *omission = is_return ? system_lacks(system, FEATURE_RETURN_MISSES) : NULL;

	/* A count that is too high is better than one that is too low. */
	if (is_return && lost_returns_need_watch(system, may_fault) &&
	    !watch_return_address(plan, site)) {
		if (omission)
			count->obstacle = arena_printf(
				&plan->arena,
				"cannot trace the return of %s: %s, and to count them needs the "
				"addresses in /proc/kallsyms",
				site.name, omission);
		return count;
	}
	if (counts_faults && is_call_handler(system, site.name))
		count->is_ignored = true;
	else if (counts_faults && arch && arch->first_instruction_size)
		count->stand_in = define_stand_in(
			plan, site_within(plan, site, arch->first_instruction_size));
	return count;
}
