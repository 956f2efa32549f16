/* extractor.h - captures what a probe's clauses read at one site, and makes firings from its hits.
 */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

struct extractor;

/* The caller adds a listener to the extractor's tap. */
struct extractor *extractor_plan(struct plan *plan, const struct enabled_probe *probe,
				 const struct binding *binding, struct diag *diag);
struct tap *extractor_tap(const struct extractor *extractor);
/* For a listener that passes the extractor's firings on unchanged. */
struct prefilter extractor_prefilter(const struct extractor *extractor,
				     const struct binding *binding);

/* The firing is the extractor's own, and lasts until its next hit. The caller may adjust it. */
struct firing *extractor_firing(struct extractor *extractor, const struct hit *hit);
/* Runs that firing, if the thread that it is about is one that the run admits. */
void extractor_fire(struct extractor *extractor);
/* Gives the clauses some bytes of the provider's own, and returns their address. */
uint64_t extractor_add_memory(struct extractor *extractor, const void *bytes, uint32_t size,
			      bool is_text);
/* Plans a probe that fires at every hit of each of its bindings. */
int plan_bound_probe(struct plan *plan, const struct enabled_probe *probe, struct diag *diag);
/* The slots that the probe's clauses read. */
uint64_t probe_slots(const struct plan *plan, const struct enabled_probe *probe);
/* Whether they read any memory. */
bool probe_reads_memory(const struct plan *plan, const struct enabled_probe *probe);
/* Whether they take a stack or curthread, which only the thread's own probe can give. */
bool probe_reads_context(const struct plan *plan, const struct enabled_probe *probe);
