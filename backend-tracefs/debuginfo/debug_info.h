/*
 * debug_info.h - the DWARF of one program or library.
 *
 * Only what is asked for is looked at: one unit for a function, and the top of every unit for a
 * name.
 */
#pragma once

#include "backend-tracefs/types/dwarf_entry.h"
#include "backend-tracefs/user/object.h"

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct debug_info {
	struct object *object;
	const char *absence; /* why it has no DWARF that can be used, or NULL */
	Dwarf *dwarf;
	struct arena arena;

	struct object *file, *shared_file; /* that hold it; either may be NULL */
	Dwarf *shared;
	bool has_ranges, has_names;
	VEC(struct unit_range) ranges;
	struct table searched_units; /* a set */
	struct table functions;	     /* of Dwarf_Die, by the address of the code */
	struct table names;	     /* see names.c */
	struct table types;	     /* see types.c */
	unsigned depth;		     /* of the type that is being converted */
};

NEVER_NULL struct debug_info *debug_info_open(struct object *object);
void debug_info_free(struct debug_info *info);
/* Finds the function whose code starts at an address. Returns why not, or NULL. */
const char *debug_info_function(struct debug_info *info, uint64_t address, Dwarf_Die *function);
