#include "backend-tracefs/capture/iterator.h"

#include "backend-tracefs/capture/companion.h"

static const char *find_function(struct system *system, const char *prefix, const char *event)
{
	autofree char *name = xasprintf("%s%s", prefix, event);
	const struct kernel_symbol *symbol =
		kernel_symbols_find(system_symbols(system), NULL, name);

	return symbol ? symbol->name : NULL;
}

/*
 * Where it is not reached through a static call, as on arm64, the compiler inlines the system
 * calls' iterators into syscall_trace_enter() and syscall_trace_exit(). Those serve as well.
 */
const char *iterator_find(const struct tap *tap)
{
	struct system *system = tap->plan->system;
	const char *event = tap->site.name;

	if (!tap->event || !system_has(system, FEATURE_KPROBE))
		return NULL;

	const char *iterator = find_function(system, "__traceiter_", event);

	if (iterator && !strcmp(tap->site.system, "raw_syscalls") &&
	    !find_function(system, "__SCT__tp_func_", event))
		return find_function(system, "syscall_trace_", event + strlen("sys_"));
	return iterator;
}

static void add_callback(struct plan *plan, struct site site, const char *instance)
{
	autofree char *enable = xasprintf("events/%s/%s/enable", site.system, site.name);
	const struct instance *stopped = plan_instance(plan, instance);

	plan_write(plan, PHASE_ENABLE, stopped, "buffer_size_kb", "1");
	plan_write(plan, PHASE_ENABLE, stopped, enable, "1");
}

void iterator_force(const struct tap *tap)
{
	add_callback(tap->plan, tap->site, STOPPED_INSTANCE);
}

void iterator_force_alone(struct plan *plan, struct site tracepoint)
{
	add_callback(plan, tracepoint, STOPPED_INSTANCE);
	add_callback(plan, tracepoint, STOPPED_INSTANCE "2");
}

static void dismiss(void *tap, const struct hit *hit)
{
	companion_dismiss(((struct tap *)tap)->own_companion, hit->cpu);
}

const char *context_eprobe_obstacle(struct system *system)
{
	const struct arch *arch = system_arch(system);

	return arch && arch->task_register && system_has(system, FEATURE_CONTROL)
		       ? "an event probe cannot read the register that has curthread"
		       : system_lacks(system, FEATURE_EPROBE);
}

struct tap *plan_context_tap(struct tap *tap)
{
	DIAG(ignored);
	const char *no_eprobe = tap->event ? context_eprobe_obstacle(tap->plan->system) : NULL;
	const char *no_kprobe = no_eprobe ? system_lacks(tap->plan->system, FEATURE_KPROBE) : NULL;
	const char *iterator = no_eprobe && !tap->own_companion ? iterator_find(tap) : NULL;

	if (no_kprobe)
		tap_refuse(tap,
			   arena_printf(&tap->plan->arena, "%s; and %s", no_eprobe, no_kprobe));
	if (iterator) {
		tap->own_companion =
			plan_companion(tap->plan, (struct site){ SITE_FUNCTION, .name = iterator },
				       NO_LOC, &ignored);
		iterator_force(tap);
		tap_listen(tap, (struct listener){ dismiss, tap, .hears_last = true });
	}
	return tap->own_companion ?: tap;
}

bool lacks_context(const struct tap *tap, const struct hit *hit)
{
	return tap->event && companion_is_off(tap->own_companion, hit);
}
