#include "backend-tracefs/providers/syscall/int80.h"

#include "backend-tracefs/capture/iterator.h"
#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/providers/syscall/routes.h"

/* The iterator's arguments are a callback's data, and then the tracepoint's. */
#define REGISTERS FETCH(FETCH_ARGUMENT, .number = 2)
#define RETURNED FETCH(FETCH_ARGUMENT, .number = 3)

struct announcer {
	struct tasks *tasks;
	const struct compat_trap *trap;
	const struct capture *instruction, *segment, *number;
	const struct capture *result; /* NULL at an entry */
};

static void announce(void *context, const struct hit *hit)
{
	const struct announcer *announcer = context;
	struct task *task = task_find(&announcer->tasks->table, hit->tid);

	if (task && hit_value(hit, announcer->instruction) == announcer->trap->instruction &&
	    hit_value(hit, announcer->segment) == announcer->trap->wide_segment)
		task->int80 = (struct announced_call){ true, hit_value(hit, announcer->number),
						       announcer->result
							       ? hit_value(hit, announcer->result)
							       : 0 };
}

static const char *iterator_obstacle(struct plan *plan, const void *raw)
{
	const char *name = iterator_find(raw);

	if (name && !system_refuses_kprobe_on(plan->system, name))
		return NULL;
	return system_lacks(plan->system, FEATURE_KPROBE) ?: "the kernel allows no probe there";
}

static const char *dispatcher_obstacle(struct plan *plan, UNUSED const void *raw)
{
	return syscall_dispatcher_obstacle(plan->system, ENTRY);
}

static int watch_instructions(struct tasks *tasks, struct tap *raw, enum direction direction,
			      struct diag *diag)
{
	struct plan *plan = raw->plan;
	const struct arch *arch = system_arch(plan->system);
	const struct compat_trap *trap = arch->compat_trap;
	struct tap *tap = plan_tap(plan, (struct site){ SITE_FUNCTION, .name = iterator_find(raw) },
				   NO_LOC, diag);

	if (!tap)
		return -1;

	struct announcer *announcer = arena_new(&plan->arena, struct announcer);
	const struct fetch *pc = LOAD(REGISTERS, trap->pc_offset);

	announcer->tasks = tasks;
	announcer->trap = trap;
	announcer->instruction =
		tap_fetch(tap, AS(USER_LOAD(pc, -(int)sizeof(trap->instruction)), U16));
	announcer->segment = tap_fetch(tap, AS(LOAD(REGISTERS, trap->segment_offset), U16));
	announcer->number =
		tap_fetch(tap, AS(LOAD(REGISTERS, arch->handlers[0]->number_offset), S32));
	announcer->result = direction == RETURN ? tap_fetch(tap, AS(RETURNED, S64)) : NULL;
	tap_listen(tap, (struct listener){ announce, announcer,
					   .filter = arena_printf(
						   &plan->arena, "%s==%d&&%s==%d",
						   announcer->instruction->name, trap->instruction,
						   announcer->segment->name, trap->wide_segment) });
	iterator_force(raw);
	return 0;
}

int int80_watch(struct tasks *tasks, struct tap *raw, enum direction direction,
		struct dispatched_calls **dispatched, struct diag *diag)
{
	static const struct route routes[] = {
		{ "a kprobe where they are dispatched, read ahead", dispatcher_obstacle },
		{ "a kprobe before every raw_syscalls event", iterator_obstacle },
	};
	static const struct route_list list = { "32-bit calls from 64-bit code", routes,
						COUNT_OF(routes) };
	struct plan *plan = raw->plan;

	if (!system_arch(plan->system)->compat_trap || system_lacks(plan->system, FEATURE_CONTROL))
		return 0;

	int route = route_choose(plan, &list, raw);

	if (route == 0 && !*dispatched)
		*dispatched = dispatched_calls_plan(tasks, plan);
	return route == 1 ? watch_instructions(tasks, raw, direction, diag) : 0;
}
