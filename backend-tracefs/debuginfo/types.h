/*
 * types.h - a program's types as D's, each with the program's `user_word_size`.
 *
 * A struct's members are read when it is looked into. What D cannot express, or the DWARF does not
 * settle, is a struct with no size and no members. A class is a struct, its bases are members with
 * no name, and a reference is a pointer.
 */
#pragma once

#include "backend-tracefs/debuginfo/debug_info.h"
#include "dcore/types/type.h"

NEVER_NULL const struct type *debug_info_type(struct debug_info *info, Dwarf_Die *type);
/* Of a variable, a parameter or a function's result. */
NEVER_NULL const struct type *debug_info_type_of(struct debug_info *info, Dwarf_Die *die);
/* Finds the definition of an entry's type, without typedefs and qualifiers. False if it cannot. */
bool debug_info_bare_type_of(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *bare);
/* Whether a child of a struct takes room in it. */
bool is_stored_member(Dwarf_Die *child);
