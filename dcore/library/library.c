#include "dcore/library/library.h"

#include <string.h>

#include "dcore/library/embedded.h"

/* mk/library.mk lists the files. */
EMBED_FILES(library_files, "dcore/library", LIBRARY_FILES);
EMBED_FILES(processor_files, "dcore/library/processor", PROCESSOR_FILES);

bool library_next(const char **cursor, struct source *source)
{
	return embedded_next(library_files, cursor, source);
}

bool library_find_for_processor(const char *name, struct source *source)
{
	for (const char *cursor = NULL; embedded_next(processor_files, &cursor, source);)
		if (!strcmp(source->name, name))
			return true;
	return false;
}
