#include "dcore/library/embedded.h"

#include <string.h>

bool embedded_next(const char *files, const char **cursor, struct source *source)
{
	const char *name = *cursor ? *cursor : files;

	if (!*name)
		return false;

	const char *text = name + strlen(name) + 1;

	*source = (struct source){
		.name = name, .text = text, .length = strlen(text), .role = SOURCE_LIBRARY
	};
	*cursor = text + source->length + 1;
	return true;
}
