#include "backend-tracefs/types/elf_file.h"

#include <string.h>

Elf_Scn *find_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = gelf_getshdr(section, header)
					    ? elf_strptr(elf, names, header->sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

void spell_build_id(struct strbuf *out, const uint8_t *bytes, ssize_t size)
{
	for (ssize_t i = 0; i < size; i++)
		strbuf_printf(out, "%02x", bytes[i]);
}
