#include "cli/probe_files/object.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>

static int read_elf_header(const char *path, GElf_Ehdr *header, struct diag *diag)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return diag_errno(diag, "cannot read %s", path);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = gelf_getehdr(elf, header);

	elf_end(elf);
	return is_elf ? 0 : diag_fail(diag, "%s is not an ELF object", path);
}

static bool add_section(Elf *elf, GElf_Shdr header, const char *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (data)
		*data = (Elf_Data){ (char *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1 };
	return data && gelf_update_shdr(section, &header);
}

/* Empty, but for the mark that it needs no executable stack. */
static bool fill_object(Elf *elf, const GElf_Ehdr *model)
{
	static const char names[] = "\0.shstrtab\0.note.GNU-stack";
	GElf_Ehdr header = { .e_type = ET_REL,
			     .e_machine = model->e_machine,
			     .e_version = EV_CURRENT,
			     .e_flags = model->e_flags,
			     .e_shstrndx = 1 };

	memcpy(header.e_ident, model->e_ident, EI_OSABI);
	return gelf_newehdr(elf, model->e_ident[EI_CLASS]) && gelf_update_ehdr(elf, &header) &&
	       add_section(elf, (GElf_Shdr){ 1, .sh_type = SHT_STRTAB }, names, sizeof(names)) &&
	       add_section(elf, (GElf_Shdr){ sizeof("\0.shstrtab"), .sh_type = SHT_PROGBITS }, "",
			   0) &&
	       elf_update(elf, ELF_C_WRITE) >= 0;
}

int write_probe_object(const char *path, char *const *objects, size_t count, struct diag *diag)
{
	GElf_Ehdr model = { 0 };

	elf_version(EV_CURRENT);
	for (size_t i = 0; i <= count; i++)
		if (read_elf_header(i ? objects[i - 1] : "/proc/self/exe", &model, diag) < 0)
			return -1;

	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return diag_errno(diag, "cannot write %s", path);

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	int result = fill_object(elf, &model)
			     ? 0
			     : diag_fail(diag, "cannot write %s: %s", path, elf_errmsg(-1));

	elf_end(elf);
	return result;
}
