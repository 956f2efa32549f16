/* names.h - what a program defines outside its functions, by name. */
#pragma once

#include "backend-tracefs/debuginfo/debug_info.h"

enum name_match {
	NAME_IS_ABSENT,
	NAME_IS_FOUND,
	NAME_IS_AMBIGUOUS /* its source files give it different meanings */
};

/* `tag` is that of a struct, union, enum, typedef, enumerator or variable. A class is a struct. */
enum name_match debug_info_find(struct debug_info *info, int tag, const char *name,
				Dwarf_Die *found);
/* The same, for a type that is only declared. */
enum name_match debug_info_define(struct debug_info *info, Dwarf_Die *declaration,
				  Dwarf_Die *found);
