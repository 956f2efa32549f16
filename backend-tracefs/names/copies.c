#include "backend-tracefs/names/copies.h"

#include <string.h>

#include "dcore/base/alloc.h"

/* GCC's, then Clang's. Others, such as ".llvm.123", only make a static function's name unique. */
static const char *const suffixes[] = { ".isra",	".constprop", ".part",	 ".cold",
					".specialized", ".argprom",   ".argelim" };

/* More may follow it. Rust's own names have dots too, as in "..partition". */
static bool has_suffix(const char *function, const char *suffix)
{
	for (const char *at = function; (at = strstr(at, suffix)); at++)
		if (!at[strlen(suffix)] || at[strlen(suffix)] == '.')
			return true;
	return false;
}

bool is_compiler_copy(const char *function)
{
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (has_suffix(function, suffixes[i]))
			return true;
	return false;
}
