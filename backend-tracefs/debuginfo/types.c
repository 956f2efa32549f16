#include "backend-tracefs/debuginfo/types.h"

#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/debuginfo/names.h"

enum {
	LARGEST_TYPE = (1 << 30) - 1,
	MOST_DIMENSIONS = 8,
	MOST_ALIGNED_PARTS = 1000,
	DEEPEST_DERIVATION = 32
};

struct lazy_record {
	struct type type;
	struct debug_info *info;
	Dwarf_Die die;
	unsigned holders; /* of the records that have been seen to hold it, one in the other */
};

static struct type *keep(struct debug_info *info, struct type type)
{
	type.user_word_size = object_word_size(info->object);
	return arena_copy(&info->arena, &type, sizeof(type));
}

static const char *tagged_name(struct debug_info *info, const char *keyword, Dwarf_Die *die)
{
	return arena_printf(&info->arena, "%s %s", keyword, dwarf_diename(die) ?: "(anonymous)");
}

static const struct type *unknown_type(struct debug_info *info)
{
	return keep(info, (struct type){ TYPE_STRUCT, .name = "struct (unknown)" });
}

const struct type *debug_info_type_of(struct debug_info *info, Dwarf_Die *die)
{
	Dwarf_Die type;

	if (!dwarf_hasattr_integrate(die, DW_AT_type))
		return keep(info, type_void);
	return entry_follow(die, DW_AT_type, &type) ? debug_info_type(info, &type)
						    : unknown_type(info);
}

static bool is_integer_size(uint64_t size)
{
	return size && size <= sizeof(uint64_t) && powerof2(size);
}

static const struct type *array_of(struct debug_info *info, const struct type *element,
				   uint64_t length)
{
	if (!element->size || length > LARGEST_TYPE / element->size)
		return unknown_type(info);
	return keep(info, *type_array_of(&info->arena, element, length));
}

static const struct type *convert_base(struct debug_info *info, Dwarf_Die *die)
{
	uint64_t encoding = entry_number(die, DW_AT_encoding, 0);
	uint64_t size = entry_number(die, DW_AT_byte_size, 0);
	const char *name = dwarf_diename(die) ?: "int";

	if (!size || size > UINT8_MAX)
		return unknown_type(info);
	if (encoding == DW_ATE_float && (size == sizeof(float) || size == sizeof(double)))
		return keep(info, (struct type){ TYPE_FLOAT, name, .size = size, .alignment = 4 });
	if (!is_integer_size(size) || encoding == DW_ATE_float ||
	    encoding == DW_ATE_complex_float || encoding == DW_ATE_decimal_float)
		return array_of(info, keep(info, *type_integer(1, false)), size);

	/* Plain char is unsigned on Arm; it is text all the same. */
	struct type *type = keep(
		info, *type_integer(size, is_signed_encoding(encoding) || !strcmp(name, "char")));

	type->name = name;
	return type;
}

static const struct type *convert_enum(struct debug_info *info, Dwarf_Die *die)
{
	uint64_t size = entry_number(die, DW_AT_byte_size, 0);
	size_t count = 0;
	Dwarf_Die child;

	if (!is_integer_size(size))
		return unknown_type(info);
	each_child(child, die)
		count++;

	bool is_signed =
		!dwarf_hasattr(die, DW_AT_type) || debug_info_type_of(info, die)->is_signed;
	struct type *type = keep(info, *type_integer(size, is_signed));
	struct enumerator *all = arena_array(&info->arena, struct enumerator, count);

	each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child))
			all[type->enumerator_count++] = (struct enumerator){
				dwarf_diename(&child),
				scalar_narrow(entry_number(&child, DW_AT_const_value, 0), size,
					      is_signed)
			};
	type->name = tagged_name(info, "enum", die);
	type->enumerators = type->enumerator_count ? all : NULL;
	return type;
}

static const struct type *convert_array(struct debug_info *info, Dwarf_Die *die)
{
	const struct type *type = debug_info_type_of(info, die);
	uint64_t lengths[MOST_DIMENSIONS];
	size_t count = 0;
	Dwarf_Die range;

	each_child(range, die) {
		if (count == MOST_DIMENSIONS)
			return unknown_type(info);
		lengths[count++] = range_length(&range);
	}
	while (count--)
		type = array_of(info, type, lengths[count]);
	return type;
}

bool is_stored_member(Dwarf_Die *child)
{
	return dwarf_tag(child) == DW_TAG_inheritance ||
	       (dwarf_tag(child) == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration));
}

/* The record that a member is made of, or NULL if it is none that has members. */
static struct lazy_record *record_in(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->target;
	return type_is_record(type) && type->size
		       ? CONTAINER_OF(type_unaliased(type), struct lazy_record, type)
		       : NULL;
}

/* Damaged DWARF can have a struct hold itself, so what one holds is read with it. */
static bool load_held(struct lazy_record *holder, const struct type *type)
{
	struct lazy_record *held = record_in(type);
	size_t count;

	if (!held)
		return true;
	if (holder->holders == DEEPEST_DERIVATION)
		return false;
	held->holders = holder->holders + 1;
	type_members(&held->type, &count);
	return held->type.members;
}

static bool take_member(struct lazy_record *record, Dwarf_Die *die, struct member *member)
{
	uint64_t room = 8 * record->type.size;
	uint64_t width = entry_number(die, DW_AT_bit_size, 0);
	const struct type *type = debug_info_type_of(record->info, die);

	*member = (struct member){ dwarf_diename(die), type, member_bit_offset(die), width };
	/* Where a virtual base lies is known only at run time. */
	if (entry_number(die, DW_AT_virtuality, 0) || member->bit_offset > room ||
	    (width ?: 8 * type->size) > room - member->bit_offset)
		return false;
	if (width)
		return member->name && type->kind == TYPE_INTEGER && width <= 8 * type->size;
	return (type->size || type->kind == TYPE_ARRAY) && (member->name || type_is_record(type)) &&
	       load_held(record, type);
}

/* Before C99, text that ran on past a struct was declared as a last member of one character. */
static void open_last_text(struct lazy_record *record, struct member *last)
{
	const struct type *type = last->type;

	if (record->type.kind == TYPE_STRUCT && type->kind == TYPE_ARRAY && type->length == 1 &&
	    type_is_char(type->target))
		last->type = array_of(record->info, type->target, 0);
}

/* A class's own members come first, since they hide those of its bases. */
static void load_members(struct type *type)
{
	static const int tags[] = { DW_TAG_member, DW_TAG_inheritance };
	struct lazy_record *record = CONTAINER_OF(type, struct lazy_record, type);
	size_t count = 0;
	Dwarf_Die child;

	each_child(child, &record->die)
		count += is_stored_member(&child);

	struct member *members = arena_array(&record->info->arena, struct member, count + 1);

	count = 0;
	for (size_t i = 0; i < COUNT_OF(tags); i++) {
		each_child(child, &record->die)
			if (dwarf_tag(&child) == tags[i] && is_stored_member(&child))
				count += take_member(record, &child, &members[count]);
		if (count && tags[i] == DW_TAG_member)
			open_last_text(record, &members[count - 1]);
	}
	type->members = members;
	type->member_count = count;
}

/* DWARF gives one only where the source does. No member is converted, since it may lead back. */
static uint64_t alignment_of(struct debug_info *info, Dwarf_Die *type, unsigned *budget)
{
	uint64_t size = entry_number(type, DW_AT_byte_size, object_word_size(info->object));
	uint64_t most = MIN(size & -size, object_word_size(info->object)), found = 1;
	int tag = dwarf_tag(type);
	Dwarf_Die child, bare;

	if (!*budget)
		return most;
	--*budget;
	if (tag == DW_TAG_array_type)
		return debug_info_bare_type_of(info, type, &bare)
			       ? alignment_of(info, &bare, budget)
			       : 1;
	if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type)
		return most;
	each_child(child, type) {
		if (found >= most || !is_stored_member(&child) ||
		    !debug_info_bare_type_of(info, &child, &bare))
			continue;

		uint64_t own = alignment_of(info, &bare, budget);

		found = MAX(found, own);
	}
	return MIN(found, most);
}

static const struct type *convert_record(struct debug_info *info, Dwarf_Die *die)
{
	struct lazy_record *record = arena_new(&info->arena, struct lazy_record);
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	uint64_t size = entry_number(die, DW_AT_byte_size, 0);

	*record = (struct lazy_record){
		{ is_union ? TYPE_UNION : TYPE_STRUCT,
		  tagged_name(info, is_union ? "union" : "struct", die),
		  .user_word_size = object_word_size(info->object) },
		info,
		.die = *die,
	};
	if (size && size <= LARGEST_TYPE && !dwarf_hasattr(die, DW_AT_declaration)) {
		record->type.size = size;
		record->type.alignment = alignment_of(info, die, &(unsigned){ MOST_ALIGNED_PARTS });
		record->type.load_members = load_members;
	}
	return &record->type;
}

static const struct type *convert_typedef(struct debug_info *info, Dwarf_Die *die)
{
	const struct type *target = debug_info_type_of(info, die);
	struct type *alias = keep(info, *target);

	alias->name = dwarf_diename(die) ?: target->name;
	alias->aliased = type_unaliased(target);
	return alias;
}

static const struct type *convert_function(struct debug_info *info, Dwarf_Die *die)
{
	const struct type *result = debug_info_type_of(info, die);

	return keep(info,
		    (struct type){ TYPE_FUNCTION, .target = result, .depth = result->depth + 1 });
}

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* Replaces a declaration by its definition, if that is in a unit of types or in another unit. */
static void define(struct debug_info *info, Dwarf_Die *die)
{
	Dwarf_Die found;

	if (entry_follow(die, DW_AT_signature, &found) ||
	    (dwarf_hasattr(die, DW_AT_declaration) &&
	     debug_info_define(info, die, &found) == NAME_IS_FOUND))
		*die = found;
}

bool debug_info_bare_type_of(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *bare)
{
	*bare = *die;
	for (int i = 0; i < DEEPEST_TYPE && entry_follow(bare, DW_AT_type, bare); i++) {
		if (dwarf_tag(bare) == DW_TAG_typedef || is_qualifier(dwarf_tag(bare)))
			continue;
		define(info, bare);
		return !dwarf_hasattr(bare, DW_AT_declaration);
	}
	return false;
}

static const struct type *convert(struct debug_info *info, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return convert_base(info, die);
	case DW_TAG_enumeration_type:
		return convert_enum(info, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return convert_record(info, die);
	case DW_TAG_array_type:
		return convert_array(info, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return type_pointer_to(&info->arena, debug_info_type_of(info, die),
				       object_word_size(info->object));
	case DW_TAG_typedef:
		return convert_typedef(info, die);
	case DW_TAG_subroutine_type:
		return convert_function(info, die);
	default:
		return is_qualifier(dwarf_tag(die)) ? debug_info_type_of(info, die)
						    : unknown_type(info);
	}
}

const struct type *debug_info_type(struct debug_info *info, Dwarf_Die *type)
{
	Dwarf_Die die = *type;
	bool is_new;

	define(info, &die);

	const struct type **known =
		table_insert(&info->types, &die.addr, sizeof(die.addr), &is_new);

	/* One that is known and not yet made is made of itself. */
	if (!is_new || info->depth == DEEPEST_TYPE)
		return *known ?: unknown_type(info);
	info->depth++;
	*known = convert(info, &die);
	info->depth--;
	if ((*known)->depth > DEEPEST_DERIVATION)
		*known = unknown_type(info);
	return *known;
}
