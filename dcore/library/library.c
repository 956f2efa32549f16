#include "dcore/library/library.h"

#include "dcore/library/embedded.h"

/* mk/library.mk lists the files. */
EMBED_FILES(library_files, "dcore/library", LIBRARY_FILES);

bool library_next(const char **cursor, struct source *source)
{
	return embedded_next(library_files, cursor, source);
}
