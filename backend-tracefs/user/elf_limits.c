#include "backend-tracefs/user/elf_limits.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "dcore/base/alloc.h"

/* A count too large for the header stands elsewhere, and libelf allocates by it at once. */
static bool has_countless_sections(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header = { 0 };

	if (pread(fd, &header, sizeof(header), 0) < 0)
		return false;
	return header.wide.e_ident[EI_CLASS] == ELFCLASS32
		       ? header.narrow.e_shoff && !header.narrow.e_shnum
		       : header.wide.e_shoff && !header.wide.e_shnum;
}

static bool spend(uint64_t *left, uint64_t size)
{
	return !__builtin_sub_overflow(*left, size, left);
}

/* libelf would unpack it to any size, or search for its last NUL at every look-up. */
static bool is_plain_text(int fd, const GElf_Shdr *strings)
{
	char last = '\0';

	if (strings->sh_flags & SHF_COMPRESSED)
		return false;
	/* One that the file does not hold is never read. */
	return !strings->sh_size ||
	       pread(fd, &last, 1, strings->sh_offset + strings->sh_size - 1) < 1 || !last;
}

static bool strings_and_notes_fit(Elf *elf, int fd, uint64_t *left)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_STRTAB && !is_plain_text(fd, &header))
			return false;
		if ((header.sh_type == SHT_STRTAB || header.sh_type == SHT_NOTE) &&
		    !spend(left, header.sh_size))
			return false;
	}
	return true;
}

/* By this folder or by libdw, whatever its type. */
static bool is_read_by_name(const char *name)
{
	static const char *const names[] = { ".symtab",	      ".dynsym",       ".rela.plt",
					     ".rela.dyn",     ".eh_frame",     ".eh_frame_hdr",
					     ".note.stapsdt", ".gnu_debuglink" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

static bool named_sections_fit(Elf *elf, uint64_t *left)
{
	GElf_Shdr header;
	size_t names = 0, frame_indexes = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name || !is_read_by_name(name))
			continue;
		if (header.sh_type != SHT_NOBITS && !spend(left, header.sh_size))
			return false;
		frame_indexes += !strcmp(name, ".eh_frame_hdr");
	}
	/* Of two, libdw would use the one that frame_limits.h has not checked. */
	return frame_indexes <= 1;
}

static bool note_segments_fit(Elf *elf, uint64_t *left)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && !spend(left, segment.p_filesz))
			return false;
	return true;
}

Elf *elf_open_within_limits(int fd)
{
	uint64_t left = LARGEST_ELF_READ;
	GElf_Ehdr header;

	elf_version(EV_CURRENT);

	Elf *elf = has_countless_sections(fd) ? NULL : elf_begin(fd, ELF_C_READ, NULL);

	if (gelf_getehdr(elf, &header) && header.e_phnum != PN_XNUM &&
	    strings_and_notes_fit(elf, fd, &left) && named_sections_fit(elf, &left) &&
	    note_segments_fit(elf, &left))
		return elf;
	elf_end(elf);
	return NULL;
}
