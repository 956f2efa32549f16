/* kernel_provider.h - a provider whose probes are made from kernel events. */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* Slots that the backend keeps for itself. */
enum {
	SLOT_CURTHREAD = FIRING_SLOTS - 1,
	SLOT_FLAGS = FIRING_SLOTS - 2,
	PROVIDER_SLOTS = SLOT_FLAGS
};

/* How one probe comes from one site. */
struct binding {
	struct site site;
	const struct fetch *sources[PROVIDER_SLOTS]; /* each slot's value, or NULL */
	/* NULL, or by slot: where one that has no source is in memory, if a companion can reach it.
	 */
	const struct place *by_companion;
	uint64_t always;	 /* slots that are filled though no clause reads them */
	uint64_t sound_pointers; /* slots that are NULL or valid, so need no witness */
	const char *call;	 /* the same at a call's entry and at its return */
	/* NULL, or by slot: the arguments of that call's entry, as they can still be fetched here.
	 */
	const struct fetch *const *entry_sources;
	uint64_t subject; /* as a bit: the slot of the thread that it is about, if not its own */
	bool sees_tracer;
	bool cannot_carry; /* pointers saved at earlier probes are not followed here */
	bool is_whole;	   /* every hit is a firing, and every slot is its source unchanged */
};

typedef VEC(struct binding) binding_list;

struct kernel_provider {
	struct provider provider;
	/* Makes the taps and listeners for all of its probes that the program has enabled. */
	int (*plan)(struct kernel_provider *provider, struct plan *plan,
		    const struct enabled_probe *const *probes, size_t count, struct diag *diag);
	/* Optional. Appends a binding for each site at which the probe fires. */
	void (*bind)(struct kernel_provider *provider, const struct probe *probe,
		     binding_list *bindings);
	void (*free)(struct kernel_provider *provider);
	/* Optional. For a saved pointer, in place of `bind`: it may plan the sites, or refuse. */
	void (*plan_bindings)(struct plan *plan, const struct enabled_probe *probe,
			      binding_list *bindings, struct diag *diag);
	uint8_t buffers; /* that its firings come through */
};

/* Appends nothing for a probe that no site stands behind. */
void probe_bindings(const struct probe *probe, binding_list *bindings);
/* The same, for a probe at which a pointer is saved, also in a program. */
void plan_probe_bindings(struct plan *plan, const struct enabled_probe *probe,
			 binding_list *bindings, struct diag *diag);
/* Whether any of the probe's clauses is left to the VM. */
bool runs_in_vm(const struct enabled_probe *probe);
/* The place of the probe's first clause. */
struct loc probe_loc(const struct enabled_probe *probe);
/* Whether the description names BEGIN, END, ERROR or a tick, which no kernel has. */
bool describes_builtin(const struct probe_description *description);
