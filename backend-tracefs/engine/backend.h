/* backend.h - the traced system as the compiler and the VM see it: providers, names and a host. */
#pragma once

#include "backend-tracefs/engine/run_listener.h"
#include "backend-tracefs/providers/providers.h"
#include "dcore/compile.h"

/* Aggregations that the kernel keeps. */
struct kernel_counts {
	/* Brings what the kernel has counted since the last call into the VM. */
	void (*refresh)(struct kernel_counts *counts, const struct aggregation *aggregation);
};

struct backend {
	struct system system;
	struct provider_context context;
	struct provider *builtin;
	VEC(struct kernel_provider *) kernel_providers;
	VEC(struct provider *) providers; /* all of them */
	VEC(struct model *) models;
	struct host host;
	struct recorder *recorder;	     /* with --record */
	struct player *player;		     /* for a recording that --record made */
	struct host *vm_host;		     /* `host`, or that of one of those two */
	struct run_listener *listener;	     /* the recorder's, or NULL */
	struct kernel_counts *kernel_counts; /* or NULL */

	struct model *answerers[FACT_COUNT];
	/* Answers from tables are in doubt until the stream reaches this time. */
	uint64_t tables_whole_from;
	int64_t wall_clock_offset;
};

/* `replays` are the paths of recordings; with none, it looks at this kernel. */
struct backend *backend_create(const struct options *options, const char *const *replays,
			       size_t replay_count, struct parse_watcher *watcher,
			       struct diag *diag);
void backend_free(struct backend *backend);

/* Has the run recorded. */
void backend_record(struct backend *backend, const char *path);

/* Tells a compiler where probes, types and names come from. */
void backend_offer(struct backend *backend, struct compile_request *request);
/* As a provider's, over all the kernel providers. */
void backend_preview(struct backend *backend, const struct probe_description *description);
int backend_match(struct backend *backend, const struct probe_description *description,
		  probe_list *matches, struct diag *diag);

/* Completes a plan: captures what the clauses left to the VM need. */
int backend_plan(struct backend *backend, struct plan *plan, struct diag *diag);
/* Makes the tables describe the present. */
void backend_seed(struct backend *backend);
