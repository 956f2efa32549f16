#include "dcore/library/library.h"

#include <string.h>

/* mk/library.mk lists the files. Each becomes its name and its text, and an empty name ends them.
 */
__asm__(".pushsection .rodata\n"
	"library_files:\n"
	".irp file, " LIBRARY_FILES "\n"
	".asciz \"\\file\"\n"
	".incbin \"dcore/library/\\file\"\n"
	".byte 0\n"
	".endr\n"
	".byte 0\n"
	".popsection");

extern const char library_files[] __attribute__((visibility("hidden")));

bool library_next(const char **cursor, struct source *source)
{
	const char *name = *cursor ? *cursor : library_files;

	if (!*name)
		return false;

	const char *text = name + strlen(name) + 1;

	*source = (struct source){
		.name = name, .text = text, .length = strlen(text), .role = SOURCE_LIBRARY
	};
	*cursor = text + source->length + 1;
	return true;
}
