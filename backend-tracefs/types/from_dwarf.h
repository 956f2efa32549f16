/*
 * from_dwarf.h - turns a kernel's DWARF into BTF, whatever its processor.
 *
 * It has every type, function and variable at file scope, once, with no qualifiers. A function or a
 * variable whose name has several meanings is left out, since a symbol does not say which is meant.
 */
#pragma once

#include <bpf/btf.h>
#include <elfutils/libdw.h>

#define PER_CPU_SECTION ".data..percpu"

struct address_range {
	uint64_t start, size;
};

/* Adds to an empty BTF, which has the file's byte order and pointer size. NULL, or what is wrong.
 */
const char *btf_add_dwarf(struct btf *btf, Dwarf *dwarf, struct address_range per_cpu);
