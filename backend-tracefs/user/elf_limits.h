/*
 * elf_limits.h - keeps from libelf a file whose tables would take all of the memory, or for ever.
 *
 * The library reads a section whole, at the size that its header claims, and a hole in a file can
 * make any claim true.
 */
#pragma once

#include <gelf.h>

enum {
	LARGEST_ELF_READ = 1 << 30 /* of one file's tables together */
};

/* NULL for a file that is no ELF file, or is past the limits. */
Elf *elf_open_within_limits(int fd);
