/*
 * demangler.h - turns the names of C++ and Rust into names for people, without parameters.
 *
 * A name refers back to its own parts, so a few hundred bytes can stand for terabytes, and
 * libiberty cannot be told to stop. So it runs in a child process, with limits.
 */
#pragma once

#include "backend-tracefs/user/object.h"

bool may_be_mangled(const char *name);
/* Sets `demangled` in each symbol: to its own name, if that is not mangled or is past the limits.
 */
void demangle_all(user_symbol_list *symbols, struct arena *arena);
