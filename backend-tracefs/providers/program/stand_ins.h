/*
 * stand_ins.h - probes for descriptions that may match only in files that are yet to be mapped.
 *
 * A stand-in has its clauses compiled and their tables kept. When a new file has probes that match,
 * each gets the clauses of the stand-ins that it matches, and is planned and turned on then.
 */
#pragma once

#include "backend-tracefs/kernel/journal.h"
#include "backend-tracefs/providers/program/programs.h"

/* A zeroed one is empty and ready. */
struct stand_ins {
	struct arena arena;
	VEC(struct stand_in *) all;
	struct plan *plan;		    /* NULL unless one is enabled */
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
const struct probe *stand_ins_add(struct stand_ins *stand_ins, struct provider *owner,
				  struct program_provider *provider,
				  const struct probe_description *description, int32_t pid);
const struct signature *stand_in_signature(struct provider *provider, const struct probe *probe,
					   struct diag *diag);
void stand_ins_plan(struct stand_ins *stand_ins, struct plan *plan,
		    const struct enabled_probe *const *probes, size_t count);
/* Whether a file that this process maps is worth searching. */
bool stand_ins_cover(const struct stand_ins *stand_ins, int32_t pid);
/* Returns how many probes it has found. No stand-in searches a file twice. */
size_t stand_ins_search(struct stand_ins *stand_ins, int32_t pid, struct object *object);
/* Plans and starts the `count` that were found last. */
int stand_ins_turn_on(struct stand_ins *stand_ins, size_t count, struct journal *journal,
		      struct diag *diag);
void stand_ins_free(struct stand_ins *stand_ins);
