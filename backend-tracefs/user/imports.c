#include "backend-tracefs/user/imports.h"

enum {
	LONGEST_STUB = 24
};

static const char *symbol_name(const struct object *object, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(object->elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM ||
	    !gelf_getsym(elf_getdata(section, NULL), index, &symbol))
		return NULL;
	return elf_strptr(object->elf, header.sh_link, symbol.st_name);
}

static void read_relocations(struct imports *imports, const char *section)
{
	const struct object *object = imports->object;
	const struct instruction_set *code = object->code;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(object_section(object, section, &header), NULL);
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		struct import import = { .slot = entry.r_offset };

		if (type == code->ifunc_relocation)
			import.resolver = entry.r_addend;
		else if (type == code->plt_relocation || type == code->got_relocation)
			import.name = symbol_name(object, header.sh_link, GELF_R_SYM(entry.r_info));
		if (import.name || import.resolver)
			vec_push(&imports->by_slot, import);
	}
}

static int compare_slots(const void *left, const void *right)
{
	const struct import *a = left, *b = right;

	return a->slot < b->slot ? -1 : a->slot > b->slot;
}

void imports_read(struct imports *imports, struct object *object)
{
	static const char *const stubs[STUB_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	*imports = (struct imports){ object, .stub_slots = TABLE_OF(uint64_t) };
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (object_section(object, stubs[i], &header))
			imports->stubs[i] = (struct code_range){ header.sh_addr, header.sh_size };
	read_relocations(imports, ".rela.plt");
	read_relocations(imports, ".rela.dyn");
	if (imports->by_slot.count)
		qsort(imports->by_slot.items, imports->by_slot.count, sizeof(struct import),
		      compare_slots);
}

void imports_free(struct imports *imports)
{
	vec_free(&imports->by_slot);
	table_free(&imports->stub_slots);
}

bool imports_hold_stub(const struct imports *imports, uint64_t address)
{
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (range_holds(imports->stubs[i], address))
			return true;
	return false;
}

static uint64_t slot_of_stub(struct imports *imports, uint64_t address)
{
	bool is_new;
	uint64_t *slot = table_insert(&imports->stub_slots, &address, sizeof(address), &is_new);
	transfer_list transfers = { 0 };

	if (is_new)
		list_transfers(imports->object, (struct code_range){ address, LONGEST_STUB },
			       &transfers);
	if (transfers.count)
		*slot = transfers.items[0].slot;
	vec_free(&transfers);
	return *slot;
}

const struct import *imports_find(struct imports *imports, uint64_t target, uint64_t slot)
{
	struct import key = { .slot = imports_hold_stub(imports, target)
					      ? slot_of_stub(imports, target)
					      : slot };

	return key.slot && imports->by_slot.count
		       ? bsearch(&key, imports->by_slot.items, imports->by_slot.count, sizeof(key),
				 compare_slots)
		       : NULL;
}
