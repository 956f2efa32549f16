/* backend.h - the traced system as the compiler and the VM see it: providers, names and a host. */
#pragma once

#include "backend-tracefs/providers/providers.h"
#include "dcore/compile.h"
#include "dcore/probe/builtin.h"

/* Aggregations that the kernel keeps. */
struct kernel_counts {
	/* Brings what the kernel has counted since the last call into the VM. */
	void (*refresh)(struct kernel_counts *counts, struct run *run,
			const struct aggregation *aggregation);
};

struct backend {
	struct system *system;
	struct provider_context context;
	struct provider *builtin;
	VEC(struct kernel_provider *) kernel_providers;
	VEC(struct provider *) providers; /* all of them */
	VEC(struct model *) models;
	struct host host;
	/* Optional. Its firings come with their facts, as those of BEGIN and END then do. */
	const struct provider *saved_provider;
	struct run *run;		     /* once the tables have been seeded */
	struct kernel_counts *kernel_counts; /* or NULL */

	struct model *answerers[FACT_COUNT];
	/* Answers from tables are in doubt until the stream reaches this time. */
	uint64_t tables_whole_from;
	int64_t wall_clock_offset;
};

typedef struct kernel_provider *provider_maker(struct provider_context *context);

/* Takes over the system. Its kernel functions are known to the provider that `make_fbt` makes. */
struct backend *backend_create(struct system *system, provider_maker *make_fbt);
void backend_free(struct backend *backend);
/* Takes it over. It answers its facts in place of any earlier one. */
void backend_add_model(struct backend *backend, struct model *model);

/* As a provider's, over all the kernel providers. */
void backend_preview(struct backend *backend, const struct probe_description *description);
int backend_match(struct backend *backend, const struct probe_description *description,
		  probe_list *matches, struct diag *diag);

/* Begins a plan: says which processes it is of. */
int backend_limit(struct backend *backend, struct plan *plan, struct diag *diag);
/* Completes a plan: captures what the clauses left to the VM need. */
int backend_plan(struct backend *backend, struct plan *plan, struct diag *diag);
/* Makes the tables describe the present. */
void backend_seed(struct backend *backend, struct run *run);

static inline bool backend_has_saved(const struct backend *backend, const struct probe *probe)
{
	return backend->saved_provider &&
	       (probe_is_builtin(probe) || probe->owner == backend->saved_provider);
}
