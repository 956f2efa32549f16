/* pid_sites.h - the uprobes behind each of the pid provider's probes. */
#pragma once

#include "backend-tracefs/providers/program/programs.h"

/* One instruction can be a function's entry and its return, which must fire in this order. */
enum pid_probe_kind {
	AT_ENTRY_POINT,
	AT_OFFSET,
	AT_RETURN
};

struct pid_probe {
	struct program_probe base;
	enum pid_probe_kind kind;
	struct code_range body;
	uint64_t address;
	bool is_in_copy;	       /* see copies.h */
	const struct pid_types *types; /* NULL until args[] is asked for */
	bool is_named;		       /* by some description, with no wildcard */
	bool begins_loop;	       /* it is an entry that its function jumps back to */
};

static inline const struct pid_probe *pid_probe_of(const struct enabled_probe *probe)
{
	return CONTAINER_OF(probe->probe, struct pid_probe, base.probe);
}

/* Sets the binding's site to an instruction. Returns false if that cannot be planned. */
bool pid_bind_place(struct plan *plan, const struct enabled_probe *probe,
		    const struct module *module, uint64_t address, struct binding *binding,
		    struct diag *diag);

/* The provider's hooks. */
int pid_plan(struct kernel_provider *provider, struct plan *plan,
	     const struct enabled_probe *const *probes, size_t count, struct diag *diag);
void pid_bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
	      struct diag *diag);
