/*
 * debug_file.h - finds the file that holds what was stripped from a program.
 *
 * It is looked for in the sysroot, and then by build id and by .gnu_debuglink, both on this machine
 * and under the root of a process that maps the program. A file of another build is never taken.
 */
#pragma once

#include "backend-tracefs/user/object.h"

/* One that has the section, .symtab or .debug_info; or NULL. The caller frees it. */
struct object *debug_file_find(struct object *object, const char *section);
/* The same for the DWARF that dwz has moved out of `holder`, the object or its debug file. */
struct object *debug_file_find_shared(const struct object *object, const struct object *holder,
				      const char *build_id, const char *link);
