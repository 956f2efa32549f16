/*
 * dwarf_index.h - what a program's DWARF defines at file scope, by name.
 *
 * Each of a kernel's thousands of units repeats the types that it uses, so only the first of a name
 * is listed. Two that differ in size or in the line that declares them are different things.
 */
#pragma once

#include <elfutils/libdw.h>

#include "dcore/base/table.h"
#include "dcore/base/vec.h"

struct definition {
	Dwarf_Die die; /* of a function that has code, or of a variable that has an address */
	int line, size;
	bool is_ambiguous; /* the name has other meanings too */
};

struct dwarf_index {
	struct table by_name;
	VEC(struct definition *) all; /* in the file's order */
};

/* False if the DWARF is damaged. Either way the index must be freed. */
bool dwarf_index_read(struct dwarf_index *index, Dwarf *dwarf);
/* For a struct, union or enum that is only declared. NULL unless its name has one meaning. */
Dwarf_Die *dwarf_index_define(const struct dwarf_index *index, Dwarf_Die *declaration);
void dwarf_index_free(struct dwarf_index *index);

/* Where a variable is, if that is one fixed address. */
bool dwarf_variable_address(Dwarf_Die *variable, uint64_t *address);
