/* dwarf_entry.h - reads one entry of DWARF, whether a kernel's or a program's. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "dcore/base/strbuf.h"

enum {
	DEEPEST_TYPE = 64
};

#define each_child(child, parent)                                           \
	for (int child##_end = dwarf_child(parent, &(child)); !child##_end; \
	     child##_end = dwarf_siblingof(&(child), &(child)))

/* These two look in the entries that this one completes, too. `result` may be `die`. */
uint64_t entry_number(Dwarf_Die *die, unsigned name, uint64_t absent);
Dwarf_Die *entry_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result);

uint64_t member_bit_offset(Dwarf_Die *member);
/* Of one dimension of an array; 0 if it is not fixed. */
uint64_t range_length(Dwarf_Die *range);

static inline bool is_signed_encoding(uint64_t encoding)
{
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/*
 * A shape spells all that tells two definitions of a type apart. Of a struct that they refer to,
 * that is its name. False if the type is nested too deeply.
 */
bool shape_add(struct strbuf *shape, Dwarf_Die *type);
void shape_add_number(struct strbuf *shape, uint64_t value);
void shape_add_name(struct strbuf *shape, Dwarf_Die *die);
