#include "backend-tracefs/user/object.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libiberty/ansidecl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* Keeps out the rest of libiberty, which declares an xmalloc() of its own. */
#define LIBIBERTY_H
#include <libiberty/demangle.h>

#include "backend-tracefs/user/frame_rules.h"
#include "dcore/base/text.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	LONGEST_NESTING = 8 /* symbols that may start inside another */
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

void object_free(struct object *object)
{
	frame_rules_free(object->frame_rules);
	elf_end(object->elf);
	if (object->fd >= 0)
		close(object->fd);
	vec_free(&object->segments);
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
	if (object->header.e_ident[EI_CLASS] == ELFCLASS64)
		object->code = instruction_set_find(object->header.e_machine);
	for (int i = 0; i < object->header.e_phnum; i++)
		if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_LOAD)
			vec_push(&object->segments, segment);
}

void object_open(struct object *object, const char *path, bool checks_inode)
{
	/* Opening a device can do things, so the file is looked at first. */
	autoclose int handle = object->fd < 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
	struct stat about;

	if (handle < 0 || fstat(handle, &about) < 0 || !S_ISREG(about.st_mode) ||
	    (checks_inode && about.st_ino != object->inode))
		return;

	autofree char *again = xasprintf("/proc/self/fd/%d", handle);

	object->device = about.st_dev;
	object->fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	elf_version(EV_CURRENT);
	if (object->fd >= 0)
		take_elf(object, elf_begin(object->fd, ELF_C_READ, NULL));
}

bool object_is_same_file(const struct object *a, const struct object *b)
{
	return a->inode == b->inode && a->device == b->device;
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

	if (object->elf && object->fd < 0)
		object_open_vdso(twin);
	else if (object->elf)
		take_elf(twin, elf_begin(object->fd, ELF_C_READ, NULL));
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
	size_t names;

	if (!object->elf || elf_getshdrstrndx(object->elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		const char *found = gelf_getshdr(section, header)
					    ? elf_strptr(object->elf, names, header->sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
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

static bool is_worth_naming(const struct object *object, const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	const char *signal_return = object->code ? object->code->signal_return : NULL;

	/* The vDSO gives it no type. */
	if (signal_return && !strcmp(name, signal_return))
		return true;
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT);
}

static bool add_symbols(struct object *object, const struct object *from, const char *table)
{
	GElf_Shdr header;
	Elf_Scn *section = object_section(from, table, &header);
	Elf_Data *data =
		section && header.sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(from->elf, header.sh_link, symbol.st_name);

		if (!name || !*name || !is_worth_naming(object, &symbol, name))
			continue;
		vec_push(&object->symbols,
			 (struct user_symbol){
				 symbol.st_value, symbol.st_size,
				 arena_strndup(&object->arena, name, strcspn(name, "@")),
				 .type = GELF_ST_TYPE(symbol.st_info),
				 .binding = GELF_ST_BIND(symbol.st_info) });
	}
	return data;
}

static char *build_id(const struct object *object)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(object->elf, &bytes);
	STRBUF(text);

	for (ssize_t i = 0; i < size; i++)
		strbuf_printf(&text, i == 1 ? "/%02x" : "%02x", ((const uint8_t *)bytes)[i]);
	return strbuf_take(&text);
}

/* Frees the path. A file from another build would give wrong names. */
static bool add_debug_file(struct object *object, const char *id, char *path)
{
	struct object *debug = object_create(path, 0);

	object_open(debug, path, false);

	autofree char *its_id = debug->elf ? build_id(debug) : NULL;
	bool added = its_id && !strcmp(id, its_id) && add_symbols(object, debug, ".symtab");

	object_free(debug);
	free(path);
	return added;
}

static void add_debug_symbols(struct object *object)
{
	static const char *const linked[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	autofree char *id = build_id(object);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(object->elf, &checksum);

	if (!*id || add_debug_file(object, id, xasprintf(DEBUG_FOLDER "/.build-id/%s.debug", id)))
		return;
	for (size_t i = 0; link && i < COUNT_OF(linked); i++)
		if (add_debug_file(object, id,
				   xasprintf("%s%.*s%s%s", linked[i][0],
					     (int)(object->name - object->path), object->path,
					     linked[i][1], link)))
			return;
}

/* Prefers read to __libc_read and __GI___read. */
static int obscurity(const struct user_symbol *symbol)
{
	return 2 * strspn(symbol->name, "_") + (symbol->binding == STB_LOCAL);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct user_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (!a->size != !b->size)
		return a->size ? -1 : 1;
	if (obscurity(a) != obscurity(b))
		return obscurity(a) - obscurity(b);
	if (strlen(a->name) != strlen(b->name))
		return (int)strlen(a->name) - (int)strlen(b->name);
	return strcmp(a->name, b->name);
}

const user_symbol_list *object_symbols(struct object *object)
{
	if (object->has_symbols || !object->elf)
		return &object->symbols;
	object->has_symbols = true;
	add_symbols(object, object, ".dynsym");
	if (!add_symbols(object, object, ".symtab"))
		add_debug_symbols(object);
	if (object->symbols.count)
		qsort(object->symbols.items, object->symbols.count, sizeof(struct user_symbol),
		      compare_symbols);
	return &object->symbols;
}

struct user_symbol *object_symbol_at(struct object *object, uint64_t address)
{
	struct user_symbol *symbols = object_symbols(object)->items;
	size_t after = 0;

	for (size_t end = object->symbols.count; after < end;) {
		size_t middle = after + (end - after) / 2;

		if (symbols[middle].address <= address)
			after = middle + 1;
		else
			end = middle;
	}
	for (int tries = 0; after && tries < LONGEST_NESTING; tries++) {
		do
			after--;
		while (after && symbols[after - 1].address == symbols[after].address);
		if (address - symbols[after].address <
		    symbols[after].size + (symbols[after].type != STT_OBJECT))
			return &symbols[after];
	}
	return NULL;
}

struct user_symbol *object_symbol_named(struct object *object, const char *name)
{
	object_symbols(object);
	vec_each(symbol, &object->symbols)
		if (!strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

bool symbol_is_cold_part(const struct user_symbol *symbol)
{
	/* Go's main.coldStart is a function. */
	return text_ends_with(symbol->name, ".cold") || strstr(symbol->name, ".cold.");
}

const char *symbol_title(struct object *object, struct user_symbol *symbol)
{
	if (!symbol->demangled) {
		autofree char *plain =
			*symbol->name == '_' ? cplus_demangle(symbol->name, DMGL_AUTO) : NULL;

		symbol->demangled = plain ? arena_strdup(&object->arena, plain) : symbol->name;
	}
	return symbol->demangled;
}
