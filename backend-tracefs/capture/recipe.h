/* recipe.h - captures what a probe's clauses read at one site, and makes firings from its hits. */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

struct recipe;

/* The caller adds a listener to the recipe's tap. */
struct recipe *recipe_plan(struct plan *plan, const struct enabled_probe *probe,
			   const struct binding *binding, struct diag *diag);
struct tap *recipe_tap(const struct recipe *recipe);
/* For a listener that passes the recipe's firings on unchanged. */
struct narrowing recipe_narrowing(const struct recipe *recipe, const struct binding *binding);

/* The firing is the recipe's own, and lasts until its next hit. The caller may adjust it. */
struct firing *recipe_firing(struct recipe *recipe, const struct hit *hit);
/* Gives the clauses some bytes of the provider's own, and returns their address. */
uint64_t recipe_add_memory(struct recipe *recipe, const void *bytes, uint32_t size, bool is_text);
/* Plans a probe that fires at every hit of each of its bindings. */
int plan_bound_probe(struct plan *plan, const struct enabled_probe *probe, struct diag *diag);
/* The slots that the probe's clauses read. */
uint64_t probe_slots(const struct plan *plan, const struct enabled_probe *probe);
/* Whether they read any memory. */
bool probe_reads_memory(const struct plan *plan, const struct enabled_probe *probe);
/* Whether they take a stack or curthread, which only the thread's own probe can give. */
bool probe_reads_context(const struct plan *plan, const struct enabled_probe *probe);
