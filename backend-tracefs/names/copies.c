#include "backend-tracefs/names/copies.h"

#include <string.h>

#include "dcore/base/alloc.h"

/* GCC's, then Clang's. Others, such as ".llvm.123", only make a static function's name unique. */
static const char *const suffixes[] = { ".isra",	".constprop", ".part",	 ".cold",
					".specialized", ".argprom",   ".argelim" };

bool is_compiler_copy(const char *function)
{
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (strstr(function, suffixes[i]))
			return true;
	return false;
}
