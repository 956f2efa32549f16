#include "backend-tracefs/debuginfo/abi.h"

#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/debuginfo/types.h"

enum {
	EIGHTBYTE = 8,
	MOST_IN_REGISTERS = 2 * EIGHTBYTE,
	MOST_PARTS = 1000
};

/* What decides how a value is passed. */
struct makeup {
	uint64_t size;
	bool is_record;
	bool is_unsure;
	/* A class that C++ copies with code of its own is passed by its address. */
	bool is_by_reference, may_be_by_reference;
	bool has_long_double;	   /* of x86 */
	unsigned integers, floats; /* a bit for each of the first two eightbytes that has one */
	unsigned parts;
};

static void survey(struct debug_info *info, Dwarf_Die *holder, uint64_t offset,
		   struct makeup *makeup);

static void survey_scalar(struct makeup *makeup, uint64_t offset, uint64_t size, bool is_float)
{
	makeup->has_long_double |= is_float && size > EIGHTBYTE;
	/* The rest are wide integers, and members of a packed struct. */
	if (!size || (size > EIGHTBYTE ? !is_float : offset % MIN(size, 4)) ||
	    (size == EIGHTBYTE && offset % size && makeup->size <= MOST_IN_REGISTERS))
		makeup->is_unsure = true;
	else if (offset < MOST_IN_REGISTERS)
		*(is_float ? &makeup->floats : &makeup->integers) |= 1U << offset / EIGHTBYTE;
}

static bool is_own_destructor(Dwarf_Die *function)
{
	return *(dwarf_diename(function) ?: "") == '~' &&
	       !dwarf_hasattr(function, DW_AT_artificial) &&
	       !dwarf_hasattr(function, DW_AT_deleted) &&
	       entry_number(function, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
}

/* gcc does not say how a class is passed. Without any of these it is passed as in C. */
static bool may_copy_itself(Dwarf_Die *record, Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "", *own = dwarf_diename(record) ?: "";
	size_t length = strcspn(own, "<");
	Dwarf_Die parameter, type;

	if (*name == '~' || entry_number(function, DW_AT_virtuality, 0))
		return true;
	if (strlen(name) != length || strncmp(name, own, length) != 0)
		return false;
	each_child(parameter, function)
		if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
		    entry_follow(&parameter, DW_AT_type, &type) && !dwarf_peel_type(&type, &type) &&
		    (dwarf_tag(&type) == DW_TAG_reference_type ||
		     dwarf_tag(&type) == DW_TAG_rvalue_reference_type))
			return true;
	return false;
}

static void survey_record(struct debug_info *info, Dwarf_Die *record, uint64_t offset,
			  struct makeup *makeup)
{
	uint64_t stated = entry_number(record, DW_AT_calling_convention, 0);
	Dwarf_Die child;

	makeup->is_by_reference |= stated == DW_CC_pass_by_reference;
	each_child(child, record) {
		uint64_t start = offset + member_bit_offset(&child) / 8;
		uint64_t bits = entry_number(&child, DW_AT_bit_size, 0);

		if (dwarf_tag(&child) == DW_TAG_subprogram && !stated) {
			makeup->is_by_reference |= is_own_destructor(&child);
			makeup->may_be_by_reference |= may_copy_itself(record, &child);
		}
		if (!is_stored_member(&child))
			continue;
		makeup->may_be_by_reference |= entry_number(&child, DW_AT_virtuality, 0) != 0;
		makeup->is_unsure |= entry_number(&child, DW_AT_alignment, 0) > EIGHTBYTE;
		if (bits)
			survey_scalar(makeup, start, 1, false);
		else
			survey(info, &child, start, makeup);
	}
}

static void survey_array(struct debug_info *info, Dwarf_Die *array, uint64_t offset,
			 struct makeup *makeup)
{
	uint64_t size = debug_info_type(info, array)->size;
	uint64_t step = debug_info_type_of(info, array)->size;

	makeup->is_unsure |= dwarf_hasattr(array, DW_AT_GNU_vector) || !step;
	for (uint64_t at = 0; step && at < size && (!at || offset + at < MOST_IN_REGISTERS);
	     at += step)
		survey(info, array, offset + at, makeup);
}

/* Of the type of a parameter, a member or an array's element. */
static void survey(struct debug_info *info, Dwarf_Die *holder, uint64_t offset,
		   struct makeup *makeup)
{
	Dwarf_Die type;

	if (++makeup->parts > MOST_PARTS || !debug_info_bare_type_of(info, holder, &type)) {
		makeup->is_unsure = true;
		return;
	}

	uint64_t encoding = entry_number(&type, DW_AT_encoding, 0);
	uint64_t size = entry_number(&type, DW_AT_byte_size, object_word_size(info->object));

	makeup->is_unsure |= entry_number(&type, DW_AT_alignment, 0) > EIGHTBYTE;
	switch (dwarf_tag(&type)) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		survey_record(info, &type, offset, makeup);
		break;
	case DW_TAG_array_type:
		survey_array(info, &type, offset, makeup);
		break;
	case DW_TAG_base_type:
		makeup->is_unsure |= encoding == DW_ATE_complex_float ||
				     encoding == DW_ATE_decimal_float ||
				     encoding >= DW_ATE_lo_user ||
				     (size > EIGHTBYTE &&
				      strcmp(dwarf_diename(&type) ?: "", "long double") != 0);
		survey_scalar(makeup, offset, size, encoding == DW_ATE_float);
		break;
	case DW_TAG_enumeration_type:
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		survey_scalar(makeup, offset, size, false);
		break;
	default:
		makeup->is_unsure = true;
	}
}

static struct makeup makeup_of(struct debug_info *info, Dwarf_Die *die)
{
	const struct type *type = debug_info_type_of(info, die);
	struct makeup makeup = { type->size, .is_record = type_is_record(type) };

	survey(info, die, 0, &makeup);
	/* Compilers differ over a struct with nothing in it. */
	makeup.is_unsure |= !makeup.size || !(makeup.integers | makeup.floats);
	return makeup;
}

static bool is_x86_64(const struct abi_call *call)
{
	return call->convention->code == &x86_64_instructions;
}

static bool is_i386(const struct abi_call *call)
{
	return call->convention->code == &i386_instructions;
}

static unsigned words_of(const struct abi_call *call, const struct makeup *makeup)
{
	return howmany(makeup->size, call->convention->code->word_size);
}

static struct value_location take_stack(struct abi_call *call, const struct makeup *makeup)
{
	int64_t start = is_x86_64(call) && makeup->has_long_double
				? roundup(call->stack, MOST_IN_REGISTERS)
				: call->stack;

	call->stack = start + (int64_t)words_of(call, makeup) * call->convention->code->word_size;
	return (struct value_location){ LOCATION_STACK, .number = start };
}

/* An eightbyte with any integer in it goes in a general register. */
static struct value_location take_registers(struct abi_call *call, const struct makeup *makeup)
{
	unsigned integers = __builtin_popcount(makeup->integers), first = call->integers;
	unsigned floats = __builtin_popcount(makeup->floats & ~makeup->integers);

	if (first + integers > call->convention->integer_count ||
	    call->floats + floats > call->convention->float_count)
		return take_stack(call, makeup);
	call->integers += integers;
	call->floats += floats;
	if (integers != words_of(call, makeup))
		return (struct value_location){ 0 };
	return (struct value_location){ LOCATION_REGISTERS, integers,
					.registers = { first, first + 1 } };
}

static struct value_location take_address(struct abi_call *call)
{
	struct makeup address = { call->convention->code->word_size, .integers = 1 };
	struct value_location place = take_registers(call, &address);

	place.kind = place.kind == LOCATION_REGISTERS ? LOCATION_BEHIND : LOCATION_UNKNOWN;
	return place;
}

struct value_location abi_next(struct abi_call *call, Dwarf_Die *parameter)
{
	struct makeup makeup = makeup_of(call->info, parameter);

	if (makeup.is_by_reference && !call->is_lost)
		return take_address(call);

	bool is_simple = !makeup.is_record && words_of(call, &makeup) == 1 &&
			 (!makeup.floats || call->convention->float_count);

	call->is_lost |= makeup.is_unsure || makeup.may_be_by_reference ||
			 !(is_simple || is_x86_64(call) || is_i386(call));
	if (call->is_lost)
		return (struct value_location){ 0 };
	if (is_i386(call) || makeup.size > MOST_IN_REGISTERS || makeup.has_long_double)
		return take_stack(call, &makeup);
	return take_registers(call, &makeup);
}

/* The caller passes the address of a large result first, and on x86 is given it back. */
static void place_result(struct abi_call *call, const struct makeup *makeup)
{
	unsigned words = words_of(call, makeup);
	bool is_large = makeup->size > MOST_IN_REGISTERS && !makeup->is_unsure;

	if (makeup->is_record &&
	    (is_i386(call) || (is_x86_64(call) && (is_large || makeup->is_by_reference)))) {
		call->result = (struct value_location){ LOCATION_BEHIND, .count = 1 };
		take_address(call);
	} else if (makeup->is_unsure ||
		   (makeup->is_record &&
		    (!is_x86_64(call) || makeup->may_be_by_reference || makeup->has_long_double))) {
		call->is_lost = true;
	} else if (!(makeup->floats & ~makeup->integers) &&
		   (!makeup->is_record ||
		    (unsigned)__builtin_popcount(makeup->integers) == words)) {
		call->result =
			(struct value_location){ LOCATION_REGISTERS, words, .registers = { 0, 1 } };
	}
}

struct abi_call abi_begin(struct debug_info *info, Dwarf_Die *function)
{
	struct abi_call call = { info, .convention = convention_of(info->object->code) };

	if (debug_info_type_of(info, function)->kind != TYPE_VOID) {
		struct makeup makeup = makeup_of(info, function);

		place_result(&call, &makeup);
	}
	return call;
}
