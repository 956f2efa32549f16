#include "cli/probe_files/object.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>

static const char names[] = "\0.shstrtab\0.note.GNU-stack\0.note.gnu.property";

/* Where each is in `names`. */
enum {
	NAMES_NAME = 1,
	STACK_NAME = sizeof("\0.shstrtab"),
	PROPERTY_NAME = sizeof("\0.shstrtab\0.note.GNU-stack"),
};

/* The linker gives a program only those that every object claims. With no code, all are true. */
static const struct protections {
	GElf_Half machine;
	uint32_t property, bits;
} protections[] = {
	{ EM_X86_64, GNU_PROPERTY_X86_FEATURE_1_AND, 0x3 },	 /* IBT and SHSTK */
	{ EM_386, GNU_PROPERTY_X86_FEATURE_1_AND, 0x3 },	 /* the same */
	{ EM_AARCH64, GNU_PROPERTY_AARCH64_FEATURE_1_AND, 0x7 }, /* BTI, PAC and GCS */
};

struct property_note {
	uint32_t owner_size, size, type;
	char owner[sizeof(ELF_NOTE_GNU)];
	uint32_t property, bits_size, bits;
	uint32_t padding; /* only in a 64-bit object */
};

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (data)
		*data = (Elf_Data){ (void *)bytes, ELF_T_BYTE, EV_CURRENT, size,
				    .d_align = header.sh_addralign ?: 1 };
	return data && gelf_update_shdr(section, &header);
}

static uint32_t word_for(const GElf_Ehdr *model, uint32_t value)
{
	return model->e_ident[EI_DATA] == ELFDATA2MSB ? htobe32(value) : htole32(value);
}

/* `note` must last until the file is written. */
static bool claim_protections(Elf *elf, const GElf_Ehdr *model, struct property_note *note)
{
	bool is_wide = model->e_ident[EI_CLASS] == ELFCLASS64;
	size_t size = is_wide ? sizeof(*note) : offsetof(struct property_note, padding);
	GElf_Shdr header = { PROPERTY_NAME, SHT_NOTE, SHF_ALLOC, .sh_addralign = is_wide ? 8 : 4 };

	for (size_t i = 0; i < COUNT_OF(protections); i++) {
		if (protections[i].machine != model->e_machine)
			continue;
		*note = (struct property_note){
			.owner_size = word_for(model, sizeof(note->owner)),
			.size = word_for(model, size - offsetof(struct property_note, property)),
			.type = word_for(model, NT_GNU_PROPERTY_TYPE_0),
			.owner = ELF_NOTE_GNU,
			.property = word_for(model, protections[i].property),
			.bits_size = word_for(model, sizeof(note->bits)),
			.bits = word_for(model, protections[i].bits),
		};
		return add_section(elf, header, note, size);
	}
	return true;
}

/* Empty, but for the marks that it needs no executable stack and suits every protection. */
static bool fill_object(Elf *elf, const GElf_Ehdr *model)
{
	struct property_note note;
	GElf_Ehdr header = { .e_type = ET_REL,
			     .e_machine = model->e_machine,
			     .e_version = EV_CURRENT,
			     .e_flags = model->e_flags,
			     .e_shstrndx = 1 };

	memcpy(header.e_ident, model->e_ident, EI_OSABI);
	return gelf_newehdr(elf, model->e_ident[EI_CLASS]) && gelf_update_ehdr(elf, &header) &&
	       add_section(elf, (GElf_Shdr){ NAMES_NAME, .sh_type = SHT_STRTAB }, names,
			   sizeof(names)) &&
	       add_section(elf, (GElf_Shdr){ STACK_NAME, .sh_type = SHT_PROGBITS }, "", 0) &&
	       claim_protections(elf, model, &note) && elf_update(elf, ELF_C_WRITE) >= 0;
}

int write_probe_object(const char *path, const GElf_Ehdr *model, struct diag *diag)
{
	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return diag_errno(diag, "cannot write %s", path);
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	int result = fill_object(elf, model)
			     ? 0
			     : diag_fail(diag, "cannot write %s: %s", path, elf_errmsg(-1));

	elf_end(elf);
	return result;
}
