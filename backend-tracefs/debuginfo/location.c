#include "backend-tracefs/debuginfo/location.h"

#include <string.h>

struct expression {
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
};

enum {
	NO_REGISTER = -1
};

/* DWARF's number, for an operation that names a register or an address in one. */
static int register_of(const Dwarf_Op *operation, unsigned first)
{
	return operation->atom >= first && operation->atom < first + 32
		       ? (int)(operation->atom - first)
		       : NO_REGISTER;
}

static int held_in(const struct convention *convention, const Dwarf_Op *operation)
{
	return convention_find(convention, register_of(operation, DW_OP_reg0));
}

static int based_on(const struct convention *convention, const Dwarf_Op *operation)
{
	return convention_find(convention, register_of(operation, DW_OP_breg0));
}

/* One register, or two with a word in the first. */
static bool take_registers(const struct convention *convention, const struct expression *expression,
			   struct value_location *location)
{
	const Dwarf_Op *operations = expression->operations;
	bool is_pair = expression->count == 4 && operations[1].atom == DW_OP_piece &&
		       operations[1].number == convention->code->word_size &&
		       operations[3].atom == DW_OP_piece;

	if (expression->count != 1 && !is_pair)
		return false;
	*location = (struct value_location){ LOCATION_REGISTERS, .count = 1 + is_pair };
	for (size_t i = 0; i < location->count; i++) {
		if (held_in(convention, &operations[2 * i]) < 0)
			return false;
		location->registers[i] = held_in(convention, &operations[2 * i]);
	}
	return true;
}

static bool take_constant(struct expression *expression, struct value_location *location)
{
	const Dwarf_Op *first = expression->operations;

	if (expression->count != 2 || first[1].atom != DW_OP_stack_value)
		return false;
	*location = (struct value_location){ LOCATION_CONSTANT, .number = first->number };
	if (first->atom >= DW_OP_lit0 && first->atom <= DW_OP_lit31)
		location->number = first->atom - DW_OP_lit0;
	else if (first->atom == DW_OP_addr)
		location->kind = LOCATION_ADDRESS;
	else
		return first->atom >= DW_OP_const1u && first->atom <= DW_OP_consts;
	return true;
}

/* A frame's base is the stack pointer before the call, or on x86 a frame pointer below that. */
static struct value_location place_in_frame(const struct convention *convention,
					    Dwarf_Die *function, int64_t offset)
{
	const struct instruction_set *code = convention->code;
	struct expression base;

	if (!dwarf_attr(function, DW_AT_frame_base, &base.attribute) ||
	    dwarf_getlocation(&base.attribute, &base.operations, &base.count) < 0 ||
	    base.count != 1)
		return (struct value_location){ .kind = LOCATION_FRAME };
	if (code->call_size && register_of(base.operations, DW_OP_reg0) == code->frame_pointer)
		offset = (int64_t)((uint64_t)offset - 2 * (uint64_t)code->word_size);
	else if (base.operations->atom != DW_OP_call_frame_cfa)
		return (struct value_location){ .kind = LOCATION_FRAME };
	return (struct value_location){ offset < 0 ? LOCATION_FRAME : LOCATION_STACK,
					.number = offset };
}

static struct value_location evaluate(const struct convention *convention, Dwarf_Die *function,
				      struct expression *expression)
{
	const Dwarf_Op *first = expression->operations;
	int base = register_of(first, DW_OP_breg0);
	struct value_location location;

	if (take_registers(convention, expression, &location) ||
	    take_constant(expression, &location))
		return location;
	if (expression->count == 1 && first->atom == DW_OP_fbreg)
		return place_in_frame(convention, function, first->number);
	if (expression->count == 1 && based_on(convention, first) >= 0 && !first->number)
		return (struct value_location){ LOCATION_BEHIND, 1,
						.registers = { based_on(convention, first) } };
	if (first->atom == DW_OP_fbreg || base == convention->code->stack_pointer ||
	    base == convention->code->frame_pointer)
		return (struct value_location){ .kind = LOCATION_FRAME };
	return (struct value_location){ .kind = LOCATION_COMPUTED };
}

static bool is_list(Dwarf_Attribute *attribute)
{
	unsigned form = dwarf_whatform(attribute);

	return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 ||
	       form == DW_FORM_data8;
}

/*
 * A statement such as x++ may need no code, and then the list has x's new value at the entry. What
 * was passed comes before that, with an empty range.
 */
static bool find_first_at(struct expression *expression, uint64_t entry)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&expression->attribute, at, &base, &start, &end,
				      &expression->operations, &expression->count)) > 0;)
		if (start == entry || (start < entry && entry < end))
			return expression->count;
	return false;
}

struct stated_location location_at_entry(const struct convention *convention, Dwarf_Die *function,
					 Dwarf_Die *parameter, uint64_t entry)
{
	struct stated_location stated = { 0 };
	struct expression expression;
	Dwarf_Word constant;

	if (!dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &expression.attribute),
			     &constant))
		stated.at = (struct value_location){ LOCATION_CONSTANT, .number = constant };
	if (!dwarf_attr(parameter, DW_AT_location, &expression.attribute))
		return stated;
	stated.is_listed = is_list(&expression.attribute);
	if (!find_first_at(&expression, entry))
		return stated;
	stated.at = evaluate(convention, function, &expression);
	for (size_t i = 0; i < expression.count; i++) {
		const Dwarf_Op *operation = &expression.operations[i];
		int index = held_in(convention, operation) >= 0 ? held_in(convention, operation)
								: based_on(convention, operation);

		stated.mentioned |= index < 0 ? 0 : 1U << index;
	}
	return stated;
}

bool location_equal(const struct value_location *a, const struct value_location *b)
{
	return a->kind == b->kind && a->count == b->count && a->number == b->number &&
	       !memcmp(a->registers, b->registers, a->count);
}
