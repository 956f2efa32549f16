#include "backend-tracefs/types/dwarf_entry.h"

#include <string.h>

enum {
	LARGEST_SHAPE = 1 << 22
};

uint64_t entry_number(Dwarf_Die *die, unsigned name, uint64_t absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? absent
										    : value;
}

Dwarf_Die *entry_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), result);
}

static bool is_big_endian(Dwarf_Die *die)
{
	const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(die->cu)), NULL);

	return identity && identity[EI_DATA] == ELFDATA2MSB;
}

/* Before DWARF 4, a bit-field's place is counted from the top bit of the integer that holds it. */
uint64_t member_bit_offset(Dwarf_Die *member)
{
	uint64_t start = 8 * entry_number(member, DW_AT_data_member_location, 0);
	Dwarf_Attribute attribute;
	Dwarf_Op *place;
	Dwarf_Sword from_top;
	size_t count;

	if (dwarf_attr(member, DW_AT_data_member_location, &attribute) &&
	    dwarf_whatform(&attribute) == DW_FORM_block1 &&
	    !dwarf_getlocation(&attribute, &place, &count) && count == 1)
		start = 8 * place->number;
	if (dwarf_formsdata(dwarf_attr(member, DW_AT_bit_offset, &attribute), &from_top))
		return start + entry_number(member, DW_AT_data_bit_offset, 0);
	if (is_big_endian(member))
		return start + from_top;
	return start + 8 * entry_number(member, DW_AT_byte_size, 0) - from_top -
	       entry_number(member, DW_AT_bit_size, 0);
}

uint64_t range_length(Dwarf_Die *range)
{
	return entry_number(range, DW_AT_count, entry_number(range, DW_AT_upper_bound, -1) + 1);
}

void shape_add_number(struct strbuf *shape, uint64_t value)
{
	strbuf_add(shape, &value, sizeof(value));
}

void shape_add_name(struct strbuf *shape, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die) ?: "";

	strbuf_add(shape, name, strlen(name) + 1);
}

/* Each unit lists only those of a class's functions and inner types that it uses. */
static bool is_part_of_shape(Dwarf_Die *child)
{
	int tag = dwarf_tag(child);

	return (tag == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration)) ||
	       tag == DW_TAG_inheritance || tag == DW_TAG_enumerator || tag == DW_TAG_subrange_type;
}

static bool add_at_depth(struct strbuf *shape, Dwarf_Die *die, unsigned depth)
{
	int tag = dwarf_tag(die);
	bool is_tagged = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
			 tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
	Dwarf_Die next;

	if (depth > DEEPEST_TYPE || shape->length > LARGEST_SHAPE)
		return false;
	strbuf_putc(shape, (char)tag);
	/* One compiler's "long int" is another's "long". */
	if (tag == DW_TAG_base_type)
		shape_add_number(shape, entry_number(die, DW_AT_encoding, 0));
	else
		shape_add_name(shape, die);
	if (depth && (tag == DW_TAG_subroutine_type || (is_tagged && dwarf_diename(die))))
		return true;
	if (is_tagged || tag == DW_TAG_base_type)
		shape_add_number(shape, entry_number(die, DW_AT_byte_size, 0));
	else if (tag == DW_TAG_member)
		shape_add_number(shape, member_bit_offset(die) << 8 |
						entry_number(die, DW_AT_bit_size, 0));
	else if (tag == DW_TAG_enumerator)
		shape_add_number(shape, entry_number(die, DW_AT_const_value, 0));
	else if (tag == DW_TAG_subrange_type)
		shape_add_number(shape, range_length(die));
	each_child(next, die)
		if (is_part_of_shape(&next) && !add_at_depth(shape, &next, depth + 1))
			return false;
	return tag == DW_TAG_subrange_type || !entry_follow(die, DW_AT_type, &next) ||
	       add_at_depth(shape, &next, depth + 1);
}

bool shape_add(struct strbuf *shape, Dwarf_Die *type)
{
	return add_at_depth(shape, type, 0);
}
