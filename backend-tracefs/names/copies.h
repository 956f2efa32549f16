/* copies.h - functions that a compiler has made out of another, such as "name.isra.0". */
#pragma once

#include <stdbool.h>

/* Such a one may lack arguments or the result, or take a member's value in place of a pointer. */
bool is_compiler_copy(const char *function);
