/* kernel_types.h - the kernel's C types, from BTF, as D types. Loaded on first use. */
#pragma once

#include "dcore/probe/provider.h"

/* The end of a message about types that are missing. */
#define HOW_TO_GIVE_TYPES                                                                         \
	"; where the kernel was built, run 'dtracefs types VMLINUX -s SCRIPT -o FILE', and here " \
	"add -x types=FILE"

struct btf;
struct kernel_types;

/* `absence` says why there are none, or is NULL to look in /sys/kernel/btf. */
struct kernel_types *kernel_types_create(const char *absence);
/* The folder is laid out as /sys/kernel/btf is. */
struct kernel_types *kernel_types_create_from(const char *folder);
/* Takes over the BTF, and has none for modules. `is_partial` if it was cut down for some scripts.
 */
struct kernel_types *kernel_types_adopt(struct btf *btf, bool is_partial);
void kernel_types_free(struct kernel_types *types);
/* Why there are no types, or NULL. */
const char *kernel_types_absence(struct kernel_types *types);
/* Why a name that the kernel has may be missing, or NULL. */
const char *kernel_types_shortfall(struct kernel_types *types);

/* In all of these `module` is NULL for any, and NULL or false means that there is no such name. */
const struct type *kernel_types_find(struct kernel_types *types, const char *module,
				     enum type_namespace space, const char *name);
const struct type *kernel_types_variable(struct kernel_types *types, const char *module,
					 const char *name);
/* Its parameters are the type's members, and its result the target. */
const struct type *kernel_types_function(struct kernel_types *types, const char *module,
					 const char *name);
/* Where a variable of the kernel itself lies in each CPU's area. */
bool kernel_types_per_cpu_offset(struct kernel_types *types, const char *name, int64_t *offset);
bool kernel_types_enumerator(struct kernel_types *types, const char *name, int64_t *value);

/*
 * A member by name, also inside anonymous members. Adds its place to `*offset`. A bit-field of
 * whole bytes, as sk_protocol was before Linux 5.6, is an integer of that width. Any other is void.
 */
const struct type *kernel_member(const struct type *container, const char *name, int64_t *offset);
