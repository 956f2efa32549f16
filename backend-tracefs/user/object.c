#include "backend-tracefs/user/object.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "backend-tracefs/types/elf_file.h"
#include "backend-tracefs/user/elf_limits.h"
#include "backend-tracefs/user/frame_rules.h"
#include "backend-tracefs/user/plain_file.h"
#include "dcore/base/strbuf.h"

enum {
	LONGEST_BUILD_ID = 256
};

struct object *object_create(const char *path, uint64_t inode)
{
	struct object *object = xcalloc(1, sizeof(*object));
	const char *slash;

	object->path = arena_strdup(&object->arena, path);
	slash = strrchr(object->path, '/');
	object->name = slash ? slash + 1 : object->path;
	object->inode = inode;
	object->fd = -1;
	return object;
}

void object_close(struct object *object)
{
	frame_rules_free(object->frame_rules);
	elf_end(object->elf);
	if (object->fd >= 0)
		close(object->fd);
	vec_free(&object->segments);
	object->frame_rules = NULL;
	object->build_id = NULL;
	object->elf = NULL;
	object->fd = -1;
}

void object_free(struct object *object)
{
	object_close(object);
	if (object->debug_file)
		object_free(object->debug_file);
	vec_free(&object->symbols);
	arena_free(&object->arena);
	free(object);
}

static void take_elf(struct object *object, Elf *elf)
{
	GElf_Phdr segment;

	if (!gelf_getehdr(elf, &object->header)) {
		elf_end(elf);
		return;
	}
	object->elf = elf;
	if (object->header.e_ident[EI_DATA] == ELFDATA2LSB)
		object->code =
			instruction_set_find(object->header.e_machine, object_word_size(object));
	for (int i = 0; i < object->header.e_phnum; i++)
		if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_LOAD)
			vec_push(&object->segments, segment);
}

void object_open(struct object *object, const char *path, bool checks_inode)
{
	struct stat about;
	int fd = object->fd < 0 ? open_plain_file(path, 0, &about) : -1;

	if (fd < 0)
		return;
	if (checks_inode && about.st_ino != object->inode) {
		close(fd);
		return;
	}
	object->fd = fd;
	object->device = about.st_dev;
	take_elf(object, elf_open_within_limits(fd));
}

const char *object_build_id(struct object *object)
{
	if (object->build_id || !object->elf)
		return object->build_id ?: "";

	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(object->elf, &bytes);
	STRBUF(text);

	if (size <= LONGEST_BUILD_ID)
		spell_build_id(&text, bytes, size);
	return object->build_id = arena_strdup(&object->arena, strbuf_text(&text));
}

static bool is_in_overlay(const struct object *object)
{
	struct statfs system;

	return fstatfs(object->fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/*
 * Each overlay shows the file under it with a device of its own, and may set the inode number's
 * upper bits. A uprobe goes on the file underneath, so one for each overlay would fire in them all.
 */
bool object_is_same_file(const struct object *a, const struct object *b)
{
	struct stat first, second;

	if (a->inode == b->inode && a->device == b->device)
		return true;
	return (uint32_t)a->inode == (uint32_t)b->inode && (is_in_overlay(a) || is_in_overlay(b)) &&
	       fstat(a->fd, &first) == 0 && fstat(b->fd, &second) == 0 &&
	       first.st_size == second.st_size && first.st_ctim.tv_sec == second.st_ctim.tv_sec &&
	       first.st_ctim.tv_nsec == second.st_ctim.tv_nsec;
}

void object_open_vdso(struct object *object)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!image || object->elf)
		return;

	size_t size = image->e_shoff + image->e_shnum * image->e_shentsize;

	elf_version(EV_CURRENT);
	take_elf(object, elf_memory(arena_copy(&object->arena, image, size), size));
}

struct object *object_twin(const struct object *object)
{
	struct object *twin = object_create(object->path, object->inode);

	twin->mapper = object->mapper;
	twin->sysroot = object->sysroot;
	if (object->elf && object->fd < 0)
		object_open_vdso(twin);
	else if (object->elf)
		take_elf(twin, elf_open_within_limits(object->fd));
	return twin;
}

bool object_offset_of(const struct object *object, uint64_t address, uint64_t *offset)
{
	vec_each(segment, &object->segments) {
		*offset = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

bool object_read(const struct object *object, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return object_offset_of(object, address, &offset) &&
	       pread(object->fd, bytes, size, offset) == (ssize_t)size;
}

Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header)
{
	return find_elf_section(object->elf, name, header);
}

bool object_holds(const struct object *object, const char *section)
{
	GElf_Shdr header;

	return object_section(object, section, &header) && header.sh_type != SHT_NOBITS;
}

uint64_t object_ifunc_slot(const struct object *object, uint64_t resolver)
{
	static const char *const tables[] = { ".rela.plt", ".rela.dyn" };
	GElf_Shdr header;
	GElf_Rela entry;

	for (size_t i = 0; object->code && i < COUNT_OF(tables); i++) {
		Elf_Data *data = elf_getdata(object_section(object, tables[i], &header), NULL);

		for (int k = 0; gelf_getrela(data, k, &entry); k++)
			if (GELF_R_TYPE(entry.r_info) == object->code->ifunc_relocation &&
			    (uint64_t)entry.r_addend == resolver)
				return entry.r_offset;
	}
	return 0;
}
