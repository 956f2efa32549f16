/* place.h - kernel addresses and struct members, spelled as fetch expressions. */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* An address as a fetch expression plus an offset. */
struct place {
	const char *base;
	int64_t offset;
	const struct carry *carry; /* that `base` starts from, or NULL */
	bool is_surely_valid;
};

/* The fetch expression for the pointer that is stored at a place. */
const char *place_value(struct arena *arena, struct place place);
/*
 * Follows a member such as "task_struct($arg1)->mm->arg_start" through BTF: a struct's name, a
 * fetch that points to one, and a path. Returns the last member's type.
 */
const struct type *place_of_member(struct system *system, struct arena *arena, const char *member,
				   struct place *place, struct diag *diag);
/*
 * Turns a member into a typed fetch, such as "+8($arg1):s32". Anything else is left as it is.
 * A member followed by "[-8]:x64[2]" means data at that byte offset in it, or behind it if it is
 * a pointer.
 */
const char *resolve_fetch(struct system *system, struct arena *arena, const char *source,
			  struct diag *diag);
/*
 * Fetches a member, a typed fetch, or a 64-bit one with no type. It is not checked for a fault,
 * so it is for pointers that the kernel itself trusts.
 */
const struct capture *tap_fetch_source(struct tap *tap, const char *source);
