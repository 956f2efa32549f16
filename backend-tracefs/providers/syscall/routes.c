#include "backend-tracefs/providers/syscall/routes.h"

#include "backend-tracefs/capture/iterator.h"
#include "backend-tracefs/providers/syscall/handlers.h"

enum {
	MOST_OWN_EVENTS = 24,
	/* 32-bit calls are rare, and each may need several kprobes, which are slow to set up. */
	MOST_COMPAT_HANDLED = 2 * MOST_OWN_EVENTS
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

static const char *fetch_obstacle(struct system *system, const struct call_need *need,
				  const struct binding *binding)
{
	const char *obstacle = need->reads_task ? context_eprobe_obstacle(system)
						: system_lacks(system, FEATURE_EPROBE);

	for (int slot = 0; slot < SYSCALL_ARGUMENTS && !obstacle; slot++)
		if ((need->fetched_slots >> slot & 1) && binding->sources[slot])
			obstacle = site_field_obstacle(system, binding->site,
						       binding->sources[slot]->name);
	return obstacle || !need->follows_saved ? obstacle : system_lacks(system, FEATURE_HIST);
}

bool syscall_event_suits_hist(struct system *system, const struct call *call,
			      enum direction direction)
{
	const struct event_format *event = syscall_event(system, call, direction);

	return event && (direction == RETURN ||
			 (!call_has_arguments_in_memory(call) && !syscall_cut_slots(event)));
}

static const char *own_event_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;
	struct binding binding;

	if (!syscall_bind_call(plan->system, need->call, need->direction, &binding))
		return "the call has none";
	if (need->direction == ENTRY &&
	    (syscall_cut_slots(syscall_event(plan->system, need->call, ENTRY)) &
	     (need->is_for_vm ? need->slots : UINT64_MAX)))
		return "it lacks half of an argument of 64 bits";
	if (!need->is_for_vm &&
	    !syscall_event_suits_hist(plan->system, need->call, need->direction))
		return "some of the call's arguments are in memory, which a hist cannot read";
	/* A recording has no other route, and its obstacle is reported with the read. */
	if (!need->fetches || system_lacks(plan->system, FEATURE_CONTROL))
		return NULL;
	return fetch_obstacle(plan->system, need, &binding);
}

const char *syscall_handlers_obstacle(struct plan *plan, enum abi abi, const struct call_need *need)
{
	const char *obstacle = handlers_obstacle(plan->system);

	if (obstacle)
		return obstacle;
	if (abi == ABI_COMPAT && !system_handlers(plan->system)->compat_prefixes[0])
		return "32-bit calls have no handlers of their own";
	if (abi == ABI_COMPAT)
		return need->apart_count > MOST_COMPAT_HANDLED
			       ? "it would need kprobes for too many calls; name fewer"
			       : NULL;
	if ((int64_t)need->apart_count > plan->program->options->maxkprobes)
		return "it would need kprobes for too many calls; name fewer, or raise -x "
		       "maxkprobes";
	return NULL;
}

static const char *native_handler_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;

	if (!need->fetches)
		return "an event gives all that is read";
	return syscall_handlers_obstacle(plan, ABI_NATIVE, need)
		       ?: handler_obstacle(plan->system, need->call, ABI_NATIVE);
}

static const char *compat_handler_obstacle(struct plan *plan, const void *opaque)
{
	const struct call_need *need = opaque;

	return syscall_handlers_obstacle(plan, ABI_COMPAT, need)
		       ?: handler_obstacle(plan->system, need->call, ABI_COMPAT);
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
#define HANDLER "a kprobe on the call's handler"
#define RAW "the raw_syscalls event, filtered"

static const struct route native_routes[] = {
	[BY_SHARED_EVENT] = { SHARED, shared_obstacle },
	[BY_OWN_EVENT] = { "the call's own event", own_event_obstacle },
	[BY_HANDLER] = { HANDLER, native_handler_obstacle },
	[BY_RAW_EVENT] = { RAW, raw_obstacle },
};

static const struct route compat_routes[] = {
	[BY_SHARED_EVENT] = { SHARED, shared_obstacle },
	[BY_OWN_EVENT] = { "a kprobe where they are dispatched", dispatcher_obstacle },
	[BY_HANDLER] = { HANDLER, compat_handler_obstacle },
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

const char *syscall_route_obstacle(struct plan *plan, enum abi abi, enum call_route route,
				   const struct call_need *need)
{
	return (abi == ABI_NATIVE ? native_routes : compat_routes)[route].obstacle(plan, need);
}

bool syscall_returns_for_exec(struct system *system, const struct call *call)
{
	const struct arch *arch = system_arch(system);

	return arch && arch->exec_keeps_number &&
	       call->numbers[ABI_NATIVE] == arch->compat_execve &&
	       system_has(system, FEATURE_COMPAT);
}
