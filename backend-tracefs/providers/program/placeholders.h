/*
 * placeholders.h - probes for descriptions that may match only in files that are yet to be mapped.
 *
 * A placeholder has its clauses compiled and their tables kept. When a new file has probes that
 * match, each gets the clauses of the placeholders that it matches, and is planned and turned on
 * then.
 */
#pragma once

#include "backend-tracefs/providers/program/programs.h"
#include "backend-tracefs/tracefs/journal.h"

/* A zeroed one is empty and ready. */
struct placeholders {
	struct arena arena;
	VEC(struct placeholder *) all;
	const struct plan *plan;	    /* the run's; NULL unless one is enabled */
	VEC(struct plan *) extensions;	    /* one for each file that has had probes */
	VEC(struct enabled_probe *) probes; /* that have been found for them */
};

struct file_key {
	uint64_t device, inode;
};

static inline struct file_key file_key_of(const struct object *object)
{
	return (struct file_key){ object->device, object->inode };
}

/* `owner` will be asked for its signature and to plan it; `provider` will search the files. */
const struct probe *placeholders_add(struct placeholders *placeholders, struct provider *owner,
				     struct program_provider *provider,
				     const struct probe_description *description, int32_t pid);
const struct signature *placeholder_signature(struct provider *provider, const struct probe *probe,
					      struct diag *diag);
void placeholders_plan(struct placeholders *placeholders, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count);
/* Whether a file that this process maps is worth searching. */
bool placeholders_cover(const struct placeholders *placeholders, int32_t pid);
/* Returns how many probes it has found. No placeholder searches a file twice. */
size_t placeholders_search(struct placeholders *placeholders, int32_t pid, struct object *object);
/* Plans and starts the `count` that were found last. */
int placeholders_turn_on(struct placeholders *placeholders, size_t count, struct run *run,
			 struct journal *journal, struct watches *watches, struct diag *diag);
void placeholders_free(struct placeholders *placeholders);
