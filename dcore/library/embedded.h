/* embedded.h - D files that are built into the program. */
#pragma once

#include <stdbool.h>

#include "dcore/syntax/source.h"

/*
 * Defines `symbol` from `names`, files of `folder` with commas between them. Each file becomes its
 * name and its text, and an empty name ends them.
 */
#define EMBED_FILES(symbol, folder, names)             \
	__asm__(".pushsection .rodata\n" #symbol ":\n" \
		".irp file, " names "\n"               \
		".asciz \"\\file\"\n"                  \
		".incbin \"" folder "/\\file\"\n"      \
		".byte 0\n"                            \
		".endr\n"                              \
		".byte 0\n"                            \
		".popsection");                        \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

/* Gives each file in turn, as a library. `*cursor` starts as NULL. */
bool embedded_next(const char *files, const char **cursor, struct source *source);
