#include "backend-tracefs/providers/syscall/routes.h"

enum {
	MOST_OWN_EVENTS = 24
};

static const char *raw_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;

	if (!syscall_raw_event(plan->system, need->direction))
		return "there is no such event";
	return system_arch(plan->system) ? NULL
					 : "the numbers of this processor's calls are not known";
}

static const char *shared_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;

	if (need->probe_count <= MOST_OWN_EVENTS && system_has(plan->system, FEATURE_CONTROL))
		return "it would slow down all calls, for the sake of a few";
	return raw_obstacle(plan, need) ?: need->beyond_raw;
}

static const char *own_event_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;

	return syscall_event(plan->system, need->call, need->direction) ? NULL
									: "the call has none";
}

const char *syscall_dispatcher_obstacle(struct system *system, enum direction direction)
{
	const struct arch *arch = system_arch(system);

	if (direction == RETURN && !arch->dispatch_has_result)
		return "on this processor it does not return the call's result";
	return site_obstacle(system, ENTRY_OF(arch->compat_dispatch), true);
}

static const char *dispatcher_obstacle(struct plan *plan, const void *need)
{
	return syscall_dispatcher_obstacle(plan->system,
					   ((const struct call_need *)need)->direction);
}

#define SHARED "the raw_syscalls event, shared by many calls"
#define RAW "the raw_syscalls event, filtered"

static const struct route native_routes[] = {
	[BY_SHARED_EVENT] = { SHARED, shared_obstacle },
	[BY_OWN_EVENT] = { "the call's own event", own_event_obstacle },
	[BY_RAW_EVENT] = { RAW, raw_obstacle },
};

static const struct route compat_routes[] = {
	[BY_SHARED_EVENT] = { SHARED, shared_obstacle },
	[BY_OWN_EVENT] = { "a kprobe where they are dispatched", dispatcher_obstacle },
	[BY_RAW_EVENT] = { RAW, raw_obstacle },
};

int syscall_route(struct plan *plan, enum abi abi, const struct call_need *need)
{
	static const struct route_list lists[ABIS][DIRECTIONS] = {
		[ABI_NATIVE] = { { "system call entries", native_routes, COUNT_OF(native_routes) },
				 { "system call returns", native_routes,
				   COUNT_OF(native_routes) } },
		[ABI_COMPAT] = { { "entries of 32-bit calls", compat_routes,
				   COUNT_OF(compat_routes) },
				 { "returns of 32-bit calls", compat_routes,
				   COUNT_OF(compat_routes) } },
	};

	return route_choose(plan, &lists[abi][need->direction], need);
}

bool syscall_returns_for_exec(struct system *system, const struct call *call)
{
	const struct arch *arch = system_arch(system);

	return arch && arch->exec_keeps_number &&
	       call->numbers[ABI_NATIVE] == arch->compat_execve &&
	       system_has(system, FEATURE_COMPAT);
}
