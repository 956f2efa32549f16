/*
 * saved_calls.h - a recording's syscall probes, in the view that the replayed script takes.
 *
 * The views differ in which calls a probe stands for (providers/syscall/classic.h). A classic probe
 * is made from the saved firings of the Linux calls behind it, if all of those are there. Nothing
 * leads back from a classic probe, so a script that would need that is refused.
 */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/record/setup.h"

struct saved_calls;

struct saved_calls *saved_calls_create(struct backend *backend, struct setup *setup);
/* Takes NULL. */
void saved_calls_free(struct saved_calls *calls);
/* Changes the matches from `first` on into those of the script's view. */
int saved_calls_match(struct saved_calls *calls, const struct probe_description *parts,
		      bool is_same_script, probe_list *matches, size_t first, struct diag *diag);
/* What the recording has of each call behind a probe, by `*position` from 0; then NULL. */
const struct saved_probe *saved_calls_next(const struct saved_calls *calls,
					   const struct saved_probe *probe, size_t *position);
/* Enters an enabled probe in `enabled`, under the number of each saved one that fires it. */
void saved_calls_enable(struct saved_calls *calls, const struct plan *plan,
			const struct saved_probe *saved, const struct enabled_probe *probe,
			const struct enabled_probe **enabled);
/* Gives a firing of a saved probe its probe and arguments in that view. False if it has none. */
bool saved_calls_translate(const struct saved_calls *calls, struct run *run, uint64_t number,
			   struct firing *firing);
