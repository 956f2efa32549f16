/* elf_file.h - what is asked of any ELF file, whether a kernel or a program. */
#pragma once

#include <gelf.h>

#include "dcore/base/strbuf.h"

/* NULL if there is none. */
Elf_Scn *find_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Appends it in hexadecimal. A size below 1 adds nothing. */
void spell_build_id(struct strbuf *out, const uint8_t *bytes, ssize_t size);
