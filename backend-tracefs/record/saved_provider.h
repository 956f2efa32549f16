/*
 * saved_provider.h - offers a compiler the probes, types and names that a recording has saved.
 *
 * Other probes come from the usual providers, over the kernel's records. A script that reads what
 * was not captured at a saved probe is refused.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/record/saved_calls.h"

struct saved_provider {
	struct kernel_provider base;
	struct kernel_names names;
	struct program_finder finder;
	struct provider *providers[2];
	struct backend *backend;
	struct setup *setup;
	struct saved_calls *calls;
	struct table by_title; /* of the saved probes that are not built in */
	bool is_same_script;
	bool is_for_tool; /* the caller's to set */
};

void saved_provider_init(struct saved_provider *provider, struct backend *backend,
			 struct setup *setup);
void saved_provider_free(struct saved_provider *provider);
void saved_provider_offer(struct saved_provider *provider, struct compile_request *request);
/* What the recording has of an enabled probe. NULL if it is the usual providers', or a new tick. */
const struct saved_probe *saved_provider_find(const struct saved_provider *provider,
					      const struct probe *probe);
/* For a saved probe or a built-in one. */
int saved_provider_check(struct saved_provider *provider, struct plan *plan,
			 const struct enabled_probe *probe, struct diag *diag);
/* The recording's probe with the same four names, unless that was built in; or NULL. */
const struct probe *saved_provider_with_title_of(const struct saved_provider *provider,
						 const struct probe *probe);
