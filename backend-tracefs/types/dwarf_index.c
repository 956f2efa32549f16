#include "backend-tracefs/types/dwarf_index.h"

#include <dwarf.h>
#include <string.h>

enum {
	LONGEST_NAME = 512 /* the kernel's own limit */
};

struct key {
	char bytes[1 + LONGEST_NAME];
	size_t size;
};

/* An enum with no name goes by its first value's. */
static bool make_key(Dwarf_Die *die, int tag, struct key *key)
{
	const char *name = dwarf_diename(die);
	Dwarf_Die first;

	if (!name && tag == DW_TAG_enumeration_type && dwarf_child(die, &first) == 0) {
		name = dwarf_diename(&first);
		tag = DW_TAG_enumerator;
	}
	if (!name || strlen(name) > LONGEST_NAME)
		return false;
	key->bytes[0] = (char)tag;
	key->size = 1 + strlen(name);
	memcpy(key->bytes + 1, name, key->size - 1);
	return true;
}

bool dwarf_variable_address(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count) < 0 || count != 1)
		return false;
	*address = operations->number;
	if (operations->atom != DW_OP_addrx)
		return operations->atom == DW_OP_addr;
	return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
	       dwarf_formaddr(&indexed, address) == 0;
}

static bool is_definition(Dwarf_Die *die, int tag)
{
	uint64_t address;

	switch (tag) {
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_subprogram:
		return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
	case DW_TAG_variable:
		/* The linker gives 0 to those that it has discarded. */
		return dwarf_variable_address(die, &address) && address;
	default:
		return tag == DW_TAG_typedef || tag == DW_TAG_base_type;
	}
}

static void add(struct dwarf_index *index, Dwarf_Die *die)
{
	int tag = dwarf_tag(die), line = 0;
	struct key key;
	bool is_new;

	if (!is_definition(die, tag) || !make_key(die, tag, &key))
		return;

	struct definition *known = table_insert(&index->by_name, key.bytes, key.size, &is_new);

	if (!is_new && (tag == DW_TAG_typedef || tag == DW_TAG_base_type || known->is_ambiguous))
		return;
	dwarf_decl_line(die, &line);

	struct definition found = { *die, line, .size = dwarf_bytesize(die) };

	if (is_new) {
		*known = found;
		vec_push(&index->all, known);
	}
	known->is_ambiguous = known->line != found.line || known->size != found.size;
}

bool dwarf_index_read(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die top, die;
	int status;

	*index = (struct dwarf_index){ .by_name = TABLE_OF(struct definition) };
	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL))) {
		/* Rust's and the assembler's names mean nothing to D. */
		if (dwarf_srclang(&top) == DW_LANG_Rust ||
		    dwarf_srclang(&top) == DW_LANG_Mips_Assembler)
			continue;
		for (status = dwarf_child(&top, &die); !status;
		     status = dwarf_siblingof(&die, &die))
			add(index, &die);
		if (status < 0)
			return false;
	}
	return status > 0;
}

Dwarf_Die *dwarf_index_define(const struct dwarf_index *index, Dwarf_Die *declaration)
{
	struct key key;
	struct definition *found = make_key(declaration, dwarf_tag(declaration), &key)
					   ? table_find(&index->by_name, key.bytes, key.size)
					   : NULL;

	return found && !found->is_ambiguous ? &found->die : NULL;
}

void dwarf_index_free(struct dwarf_index *index)
{
	table_free(&index->by_name);
	vec_free(&index->all);
}
