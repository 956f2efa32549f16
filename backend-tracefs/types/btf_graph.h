/* btf_graph.h - the references between BTF's types. */
#pragma once

#include <bpf/btf.h>
#include <stdint.h>

/* The place of a type's nth reference, or NULL if it has no more. For a struct, of its nth
 * member's. */
uint32_t *btf_reference(const struct btf_type *type, size_t index);
/* "" for none. */
const char *btf_name(const struct btf *btf, uint32_t offset);
/*
 * The first type that could not have come from C, or 0. libbpf checks none, and whatever follows
 * references would run off the end or round a circle.
 */
uint32_t btf_find_damage(const struct btf *btf);
