/*
 * uretprobes.h - the kernel's own return probes, for a build that cannot find a function's exits.
 *
 * One replaces the return address for the length of the call. Whatever reads that address, or
 * walks the stack, goes wrong: so what is known to is refused, and the user is warned of the rest.
 */
#pragma once

#include "backend-tracefs/providers/program/programs.h"

/* Refuses a process with these files if it cannot bear them, and otherwise warns. */
int uretprobes_admit(struct provider_context *context, const module_list *modules, struct loc loc,
		     struct diag *diag);
/* Why the function at an address cannot have one, or NULL. */
const char *uretprobe_hazard(struct object *object, uint64_t address, const char *name);
/* The tap for the returns of the function at an address, or NULL. */
struct tap *uretprobe_plan(struct plan *plan, const struct enabled_probe *probe, uint64_t address,
			   struct diag *diag);
