/* space.h - what one process has mapped where. */
#pragma once

#include "backend-tracefs/user/object.h"
#include "dcore/base/diag.h"

struct mapping {
	uint64_t start, end, offset;
	struct object *object; /* NULL unless it is a file's code */
	bool is_code;
};

struct space {
	int32_t pid;
	int32_t parent;		      /* who may still see its files when it has gone; or 0 */
	VEC(struct mapping) mappings; /* by address, with no overlap */
	uint64_t id;		      /* 0 until a clause has asked for it */
	bool has_new_code;	      /* whose files have not been looked for */
	struct jit_map *jit_map;
};

/* Every file that any space has mapped, once. A zeroed one is empty and ready. */
struct objects {
	struct table by_identity;
	struct sysroot *sysroot; /* or NULL */
};

void objects_free(struct objects *objects);
/* Before any is known: their debug files are looked for in this folder too. */
int objects_use_sysroot(struct objects *objects, const char *folder, struct diag *diag);
/* A file that no process need have mapped. NULL unless it is an ELF file. */
struct object *objects_load(struct objects *objects, const char *path);

struct space *space_create(int32_t pid);
struct space *space_copy(const struct space *space, int32_t pid);
void space_free(struct space *space);

/* As /proc or perf gives it. */
struct mapped_file {
	dev_t device;
	uint64_t inode;
	const char *path;
};

/* Finds the object for a mapping whose other members are set. */
struct mapping mapping_describe(struct objects *objects, struct mapping mapping,
				struct mapped_file file);
/* Replaces whatever was there. */
void space_map(struct space *space, struct mapping mapping);
/* Whether that would change what an address of code means. */
bool space_would_change(const struct space *space, struct mapping mapping);
/* What /proc shows now. A process that has gone has no mappings. */
struct space *space_read(struct objects *objects, int32_t pid);
/* Where a process has an offset of a file mapped for writing now, or 0. */
uint64_t space_find_data(int32_t pid, const struct object *object, uint64_t offset);
/* Opens the files while the process, or at least their paths, may still be there. */
void space_open_files(struct space *space);

const struct mapping *space_find(const struct space *space, uint64_t address);
/* The object that holds an address, its data included, and the address in the object's terms. */
struct object *space_locate(const struct space *space, uint64_t address, uint64_t *within);
/* What is added to the addresses of a mapping's object. */
bool mapping_bias(const struct mapping *mapping, uint64_t *bias);
