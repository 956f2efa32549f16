#include "backend-tracefs/types/types_file.h"

#include <bpf/libbpf.h>
#include <byteswap.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/types/btf_graph.h"
#include "backend-tracefs/types/elf_file.h"
#include "backend-tracefs/types/from_dwarf.h"
#include "dcore/base/text.h"

#define TAGGED_TYPE "__dtracefs_types"
#define BUILD_ID_TAG "build id: "
#define BANNER_TAG "banner: "
#define PARTIAL_TAG "partial"

enum {
	LARGEST_BTF = 1 << 27,
	LONGEST_BANNER = 1024
};

void notes_find_build_id(const struct strbuf *notes, struct strbuf *build_id)
{
	Elf32_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= notes->length;) {
		memcpy(&note, notes->bytes + at, sizeof(note));

		uint64_t name = at + sizeof(note),
			 value = name + roundup((uint64_t)note.n_namesz, 4);

		at = value + roundup((uint64_t)note.n_descsz, 4);
		if (at <= notes->length && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !strcmp(notes->bytes + name, ELF_NOTE_GNU)) {
			spell_build_id(build_id, (const uint8_t *)notes->bytes + value,
				       note.n_descsz);
			return;
		}
	}
}

static void read_text(Elf *elf, const GElf_Sym *symbol, struct strbuf *text)
{
	Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
	Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;

	uint64_t offset = symbol->st_value - header.sh_addr;
	const char *bytes = data->d_buf;

	if (offset < data->d_size)
		strbuf_add(text, bytes + offset,
			   strnlen(bytes + offset, MIN(data->d_size - offset, LONGEST_BANNER)));
}

static void read_banner(Elf *elf, struct strbuf *banner)
{
	GElf_Shdr header = { 0 };
	Elf_Data *symbols = elf_getdata(find_elf_section(elf, ".symtab", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; symbols && !banner->length && gelf_getsym(symbols, i, &symbol); i++)
		if (!strcmp(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "", "linux_banner"))
			read_text(elf, &symbol, banner);
}

static int parse_btf(struct types_file *file, const void *bytes, size_t size, const char *path,
		     struct diag *diag)
{
	file->btf = size <= LARGEST_BTF ? btf__new(bytes, size) : NULL;
	return file->btf ? 0
			 : diag_fail(diag,
				     "the BTF in %s is damaged, cut short, a module's, or too new "
				     "for this libbpf",
				     path);
}

static int read_dwarf(struct types_file *file, Elf *elf, const GElf_Ehdr *about, const char *path,
		      struct diag *diag)
{
	struct address_range per_cpu = { 0 };
	GElf_Shdr header;

	if (find_elf_section(elf, PER_CPU_SECTION, &header))
		per_cpu = (struct address_range){ header.sh_addr, header.sh_size };

	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (!dwarf)
		return diag_fail(diag,
				 "%s has neither BTF nor DWARF, or is cut short: it takes the "
				 "unstripped vmlinux of a kernel with CONFIG_DEBUG_INFO",
				 path);
	file->btf = btf__new_empty();
	btf__set_pointer_size(file->btf, about->e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	btf__set_endianness(file->btf, about->e_ident[EI_DATA] == ELFDATA2MSB ? BTF_BIG_ENDIAN
									      : BTF_LITTLE_ENDIAN);

	const char *failure = btf_add_dwarf(file->btf, dwarf, per_cpu);

	if (!failure && btf__type_cnt(file->btf) == 1)
		failure = "it has no types, as with CONFIG_DEBUG_INFO_SPLIT";
	if (failure)
		diag_fail(diag, "cannot use the DWARF in %s: %s", path, failure);
	dwarf_end(dwarf);
	return failure ? -1 : 0;
}

static int read_elf(struct types_file *file, Elf *elf, const char *path, struct diag *diag)
{
	GElf_Ehdr about;
	GElf_Shdr header;
	const void *id = NULL;

	if (!gelf_getehdr(elf, &about))
		return diag_fail(diag, "%s is damaged: %s", path, elf_errmsg(-1));
	if (about.e_type == ET_REL)
		return diag_fail(diag, "%s is a module or an object file, not a vmlinux", path);

	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	Elf_Data *btf = elf_rawdata(find_elf_section(elf, ".BTF", &header), NULL);

	spell_build_id(&file->build_id, id, id_size);
	read_banner(elf, &file->banner);
	if (!file->build_id.length && !file->banner.length)
		return diag_fail(diag,
				 "%s has neither a build id nor a linux_banner, so nothing shows "
				 "which kernel it is",
				 path);
	return btf && btf->d_buf ? parse_btf(file, btf->d_buf, btf->d_size, path, diag)
				 : read_dwarf(file, elf, &about, path, diag);
}

static void read_tags(struct types_file *file)
{
	for (uint32_t id = 1; id < btf__type_cnt(file->btf); id++) {
		const struct btf_type *type = btf__type_by_id(file->btf, id);
		const char *tag = btf_is_decl_tag(type) ? btf_name(file->btf, type->name_off) : "";

		if (text_starts_with(tag, BUILD_ID_TAG))
			strbuf_puts(&file->build_id, tag + strlen(BUILD_ID_TAG));
		if (text_starts_with(tag, BANNER_TAG))
			strbuf_puts(&file->banner, tag + strlen(BANNER_TAG));
		file->is_partial |= !strcmp(tag, PARTIAL_TAG);
	}
}

static int read_raw(struct types_file *file, int fd, struct strbuf *bytes, const char *path,
		    struct diag *diag)
{
	uint16_t magic = 0;

	memcpy(&magic, bytes->bytes, MIN(bytes->length, sizeof(magic)));
	if (magic != BTF_MAGIC && magic != bswap_16(BTF_MAGIC))
		return diag_fail(diag,
				 "%s is neither BTF nor a vmlinux; a bzImage, zImage or Image has "
				 "no types",
				 path);
	if (strbuf_read_fd(bytes, fd, LARGEST_BTF) < 0)
		return diag_errno(diag, "cannot read %s", path);
	if (parse_btf(file, bytes->bytes, bytes->length, path, diag) < 0)
		return -1;
	read_tags(file);
	return 0;
}

static int read_either(struct types_file *file, const char *path, struct diag *diag)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	STRBUF(first);
	ssize_t count = fd < 0 ? -1 : read(fd, strbuf_extend(&first, SELFMAG), SELFMAG);

	if (count < 0)
		return diag_errno(diag, "cannot read %s", path);
	strbuf_truncate(&first, count);
	if (strcmp(first.bytes, ELFMAG) != 0)
		return read_raw(file, fd, &first, path, diag);
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	int result = read_elf(file, elf, path, diag);

	elf_end(elf);
	return result;
}

int types_file_read(struct types_file *file, const char *path, struct diag *diag)
{
	libbpf_set_print(NULL);
	if (read_either(file, path, diag) < 0)
		return -1;

	uint32_t damaged = btf_find_damage(file->btf);

	return damaged ? diag_fail(diag, "%s is damaged: its type %u makes no sense", path, damaged)
		       : 0;
}

static void add_tag(struct btf *btf, int target, const char *label, const char *text)
{
	autofree char *tag = xasprintf("%s%s", label, text);

	if (*text)
		btf__add_decl_tag(btf, tag, target, -1);
}

void types_file_write(struct types_file *file, struct strbuf *out)
{
	uint32_t size;

	if (btf__find_by_name_kind(file->btf, TAGGED_TYPE, BTF_KIND_TYPEDEF) < 0) {
		int target = btf__add_typedef(file->btf, TAGGED_TYPE, 0);

		add_tag(file->btf, target, BUILD_ID_TAG, strbuf_text(&file->build_id));
		add_tag(file->btf, target, BANNER_TAG, strbuf_text(&file->banner));
		add_tag(file->btf, target, "", file->is_partial ? PARTIAL_TAG : "");
	}

	const void *bytes = btf__raw_data(file->btf, &size);

	if (!bytes)
		abort(); /* out of memory */
	strbuf_add(out, bytes, size);
}

void types_file_free(struct types_file *file)
{
	btf__free(file->btf);
	strbuf_free(&file->build_id);
	strbuf_free(&file->banner);
}
