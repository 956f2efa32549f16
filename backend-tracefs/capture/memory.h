/*
 * memory.h - copies memory at a tap, and knows when the copy failed.
 *
 * A fetch that faults leaves old bytes in the record, and nothing says so. Only a string fetch
 * reports a fault, so each read has one at the same address as its witness.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

enum {
	LARGEST_READ = 2048
};

/* An address as a fetch expression plus an offset. */
struct place {
	const char *base;
	int64_t offset;
	const struct carry *carry; /* that `base` starts from, or NULL */
	bool is_surely_valid;
};

struct memory_capture;

/* Text is copied up to its NUL or to `size` bytes. */
const struct memory_capture *tap_read(struct tap *tap, struct place place, enum address_space space,
				      uint32_t size, bool is_text);
/* Returns false if nothing could be read. */
bool hit_snapshot(const struct hit *hit, const struct memory_capture *memory,
		  struct snapshot *snapshot);

/* The fetch expression for the pointer that is stored at a place. */
const char *place_value(struct plan *plan, struct place place);
/*
 * Follows members through BTF from `root`, a pointer to `struct type_name`: "mm->arg_start",
 * "uid.val". Returns the last member's type.
 */
const struct type *place_of_member(struct plan *plan, const char *root, const char *type_name,
				   const char *path, struct place *place, struct diag *diag);
/* Fetches an integer or pointer member, unchecked: for pointers that the kernel itself trusts. */
const struct capture *tap_fetch_member(struct tap *tap, const char *root, const char *type_name,
				       const char *path);
