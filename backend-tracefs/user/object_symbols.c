/* object_symbols.c - an object's symbols, from its own tables and from a separate debug file. */
#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/user/debug_file.h"
#include "backend-tracefs/user/demangler.h"
#include "backend-tracefs/user/elf_limits.h"
#include "dcore/base/text.h"

enum {
	LONGEST_NESTING = 8, /* symbols that may start inside another */
	SHARED_NAME_FACTOR = 16
};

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

/* How many bytes a table's names may take. They can share text, so all could be one huge name. */
static uint64_t room_for_names(Elf *elf, const GElf_Shdr *table)
{
	GElf_Shdr names;

	if (!gelf_getshdr(elf_getscn(elf, table->sh_link), &names))
		return 0;
	return MIN(names.sh_size + SHARED_NAME_FACTOR * table->sh_size, LARGEST_ELF_READ);
}

static bool add_symbols(struct object *object, const struct object *from, const char *table)
{
	GElf_Shdr header;
	Elf_Scn *section = object_section(from, table, &header);
	Elf_Data *data =
		section && header.sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
	uint64_t room = data ? room_for_names(from->elf, &header) : 0;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(from->elf, header.sh_link, symbol.st_name);

		if (!name || !*name || !is_worth_naming(object, &symbol, name))
			continue;

		size_t length = strcspn(name, "@");
		bool is_thumb = object->header.e_machine == EM_ARM &&
				GELF_ST_TYPE(symbol.st_info) != STT_OBJECT && symbol.st_value % 2;

		if (__builtin_sub_overflow(room, length, &room))
			break;
		vec_push(&object->symbols,
			 (struct user_symbol){ symbol.st_value - is_thumb, symbol.st_size,
					       arena_strndup(&object->arena, name, length),
					       .type = GELF_ST_TYPE(symbol.st_info),
					       .binding = GELF_ST_BIND(symbol.st_info),
					       .is_thumb = is_thumb });
	}
	return data;
}

static void add_debug_symbols(struct object *object)
{
	struct object *debug = debug_file_find(object, ".symtab");

	if (!debug)
		return;
	add_symbols(object, debug, ".symtab");
	object_free(debug);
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

/* On 32-bit Arm, the C library gives _start no size. */
static void size_entry_point(struct object *object)
{
	for (size_t i = 1; i < object->symbols.count; i++) {
		struct user_symbol *symbol = &object->symbols.items[i - 1];

		if (!symbol->size && symbol->address + symbol->is_thumb == object->header.e_entry)
			symbol->size = symbol[1].address - symbol->address;
	}
}

const user_symbol_list *object_symbols(struct object *object)
{
	if (object->has_symbols || !object->elf)
		return &object->symbols;
	object->has_symbols = true;
	add_symbols(object, object, ".dynsym");
	if (!add_symbols(object, object, ".symtab") &&
	    !(object->debug_file && add_symbols(object, object->debug_file, ".symtab")))
		add_debug_symbols(object);
	if (object->symbols.count)
		qsort(object->symbols.items, object->symbols.count, sizeof(struct user_symbol),
		      compare_symbols);
	size_entry_point(object);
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

bool object_is_local(struct object *object, uint64_t address)
{
	for (const struct user_symbol *symbol = object_symbol_at(object, address);
	     symbol && symbol <= vec_last(&object->symbols) && symbol->address == address; symbol++)
		if (symbol->binding != STB_LOCAL)
			return false;
	return true;
}

uint64_t object_exported_data(const struct object *object, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(object_section(object, ".dynsym", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
		    !strcmp(elf_strptr(object->elf, header.sh_link, symbol.st_name) ?: "", name))
			return symbol.st_value;
	return 0;
}

bool symbol_is_cold_part(const struct user_symbol *symbol)
{
	/* Go's main.coldStart is a function. */
	return text_ends_with(symbol->name, ".cold") || strstr(symbol->name, ".cold.");
}

const char *symbol_title(struct object *object, struct user_symbol *symbol)
{
	if (!may_be_mangled(symbol->name))
		return symbol->name;
	if (!symbol->demangled)
		demangle_all(&object->symbols, &object->arena);
	return symbol->demangled;
}
