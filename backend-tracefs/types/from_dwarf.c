/*
 * from_dwarf.c - a type gets its id when it is first met, and is written in the order of the ids.
 * That is what lets a struct refer to itself.
 */
#include "backend-tracefs/types/from_dwarf.h"

#include <dwarf.h>
#include <string.h>

#include "backend-tracefs/types/dwarf_entry.h"
#include "backend-tracefs/types/dwarf_index.h"

enum {
	MOST_DIMENSIONS = 16
};

/* A type that has its id. */
struct node {
	unsigned kind; /* BTF's */
	uint32_t target;
	uint32_t length; /* of an array */
	Dwarf_Die die;
};

struct converter {
	struct btf *btf;
	struct dwarf_index index;
	VEC(struct node) nodes; /* by id, from 1 */
	struct table by_die, by_shape;
	unsigned depth;
	const char *failure;
};

static uint32_t id_of(struct converter *converter, Dwarf_Die *die);

static uint32_t type_of(struct converter *converter, Dwarf_Die *die)
{
	Dwarf_Die type;

	return entry_follow(die, DW_AT_type, &type) ? id_of(converter, &type) : 0;
}

/* The id of the node with this shape, which is emptied. */
static uint32_t intern(struct converter *converter, struct node node, struct strbuf *shape)
{
	shape_add_number(shape, (uint64_t)node.kind << 32 | node.target);
	shape_add_number(shape, node.length);

	uint32_t *id = table_insert(&converter->by_shape, shape->bytes, shape->length, NULL);

	if (!*id) {
		vec_push(&converter->nodes, node);
		*id = converter->nodes.count;
	}
	strbuf_truncate(shape, 0);
	return *id;
}

static uint32_t id_of_array(struct converter *converter, Dwarf_Die *die)
{
	uint32_t id = type_of(converter, die), lengths[MOST_DIMENSIONS];
	size_t count = 0;
	Dwarf_Die range;
	STRBUF(shape);

	each_child(range, die) {
		if (count == MOST_DIMENSIONS)
			converter->failure = "an array has too many dimensions";
		else
			lengths[count++] = range_length(&range);
	}
	while (count--)
		id = intern(converter,
			    (struct node){ BTF_KIND_ARRAY, id, .length = lengths[count] }, &shape);
	return id;
}

static bool is_parameter(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter ||
	       dwarf_tag(die) == DW_TAG_unspecified_parameters;
}

/* A function's own entry may have lost parameters to the optimizer. */
static uint32_t id_of_signature(struct converter *converter, Dwarf_Die *function)
{
	Dwarf_Die die = *function, parameter;
	STRBUF(shape);

	for (int i = 0; i < DEEPEST_TYPE && dwarf_hasattr(&die, DW_AT_abstract_origin); i++)
		entry_follow(&die, DW_AT_abstract_origin, &die);
	each_child(parameter, &die) {
		if (is_parameter(&parameter)) {
			shape_add_name(&shape, &parameter);
			shape_add_number(&shape, type_of(converter, &parameter));
		}
	}
	return intern(converter,
		      (struct node){ BTF_KIND_FUNC_PROTO, type_of(converter, &die), .die = die },
		      &shape);
}

static uint32_t id_of_tagged(struct converter *converter, Dwarf_Die *die, unsigned kind)
{
	bool is_declared = dwarf_hasattr(die, DW_AT_declaration);
	Dwarf_Die *definition = is_declared ? dwarf_index_define(&converter->index, die) : NULL;
	STRBUF(shape);

	if (definition)
		return id_of(converter, definition);
	if (!shape_add(&shape, die))
		converter->failure = "a type is nested too deeply";
	if (is_declared && kind != BTF_KIND_ENUM)
		kind = BTF_KIND_FWD;
	return intern(converter, (struct node){ kind, .die = *die }, &shape);
}

static uint32_t id_of_named(struct converter *converter, Dwarf_Die *die, unsigned kind,
			    uint32_t target)
{
	STRBUF(shape);

	shape_add_name(&shape, die);
	return intern(converter, (struct node){ kind, target, .die = *die }, &shape);
}

static uint32_t find_id(struct converter *converter, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_structure_type:
		return id_of_tagged(converter, die, BTF_KIND_STRUCT);
	case DW_TAG_union_type:
		return id_of_tagged(converter, die, BTF_KIND_UNION);
	case DW_TAG_enumeration_type:
		return id_of_tagged(converter, die, BTF_KIND_ENUM);
	case DW_TAG_array_type:
		return id_of_array(converter, die);
	case DW_TAG_subroutine_type:
		return id_of_signature(converter, die);
	case DW_TAG_base_type:
		return id_of_named(converter, die, BTF_KIND_INT, 0);
	case DW_TAG_pointer_type:
		return id_of_named(converter, die, BTF_KIND_PTR, type_of(converter, die));
	case DW_TAG_typedef:
		return id_of_named(converter, die, BTF_KIND_TYPEDEF, type_of(converter, die));
	case DW_TAG_variable:
		return id_of_named(converter, die, BTF_KIND_VAR, type_of(converter, die));
	case DW_TAG_subprogram:
		return id_of_named(converter, die, BTF_KIND_FUNC, id_of_signature(converter, die));
	default: /* a qualifier */
		return type_of(converter, die);
	}
}

static uint32_t id_of(struct converter *converter, Dwarf_Die *die)
{
	const uint32_t *known = table_find(&converter->by_die, &die->addr, sizeof(die->addr));

	if (known)
		return *known;
	if (converter->depth == DEEPEST_TYPE)
		converter->failure = "a type is nested too deeply";
	if (converter->failure)
		return 0;
	converter->depth++;

	uint32_t id = find_id(converter, die);

	converter->depth--;
	return *(uint32_t *)table_insert(&converter->by_die, &die->addr, sizeof(die->addr), NULL) =
		       id;
}

/* Each of these returns a negative number if libbpf will not have it. */
static int write_base(struct btf *btf, Dwarf_Die *die)
{
	uint64_t encoding = entry_number(die, DW_AT_encoding, 0),
		 size = entry_number(die, DW_AT_byte_size, 0);
	const char *name = dwarf_diename(die) ?: "int";

	if (encoding == DW_ATE_float)
		return btf__add_float(btf, name, size);
	return btf__add_int(btf, name, size,
			    encoding == DW_ATE_boolean	   ? BTF_INT_BOOL
			    : is_signed_encoding(encoding) ? BTF_INT_SIGNED
							   : 0);
}

static int write_members(struct converter *converter, Dwarf_Die *die)
{
	Dwarf_Die member;

	each_child(member, die)
		if (dwarf_tag(&member) == DW_TAG_member &&
		    btf__add_field(converter->btf, dwarf_diename(&member),
				   type_of(converter, &member), member_bit_offset(&member),
				   entry_number(&member, DW_AT_bit_size, 0)) < 0)
			return -1;
	return 0;
}

/* A compiler writes a negative value in a signed form, and any other in the shortest. */
static int write_enum(struct btf *btf, Dwarf_Die *die)
{
	uint64_t size = entry_number(die, DW_AT_byte_size, sizeof(int));
	bool is_wide = size == sizeof(uint64_t);
	int result = is_wide ? btf__add_enum64(btf, dwarf_diename(die), size, false)
			     : btf__add_enum(btf, dwarf_diename(die), size);
	Dwarf_Die child;

	each_child(child, die) {
		const char *name = dwarf_diename(&child);
		uint64_t value = entry_number(&child, DW_AT_const_value, 0);

		if (result >= 0)
			result = is_wide ? btf__add_enum64_value(btf, name, value)
					 : btf__add_enum_value(btf, name, (int64_t)value);
	}
	return result;
}

static int write_signature(struct converter *converter, struct node *node)
{
	int result = btf__add_func_proto(converter->btf, node->target);
	Dwarf_Die parameter;

	each_child(parameter, &node->die)
		if (result >= 0 && is_parameter(&parameter))
			result = btf__add_func_param(converter->btf, dwarf_diename(&parameter),
						     type_of(converter, &parameter));
	return result;
}

static int write_node(struct converter *converter, struct node node, uint32_t index_type)
{
	struct btf *btf = converter->btf;
	Dwarf_Die *die = &node.die;

	if (node.kind == BTF_KIND_ARRAY)
		return btf__add_array(btf, index_type, node.target, node.length);

	const char *name = dwarf_diename(die);
	uint32_t size = entry_number(die, DW_AT_byte_size, 0);

	switch (node.kind) {
	case BTF_KIND_INT:
		return write_base(btf, die);
	case BTF_KIND_PTR:
		return btf__add_ptr(btf, node.target);
	case BTF_KIND_STRUCT:
		return btf__add_struct(btf, name, size) < 0 ? -1 : write_members(converter, die);
	case BTF_KIND_UNION:
		return btf__add_union(btf, name, size) < 0 ? -1 : write_members(converter, die);
	case BTF_KIND_ENUM:
		return write_enum(btf, die);
	case BTF_KIND_FWD:
		return btf__add_fwd(btf, name,
				    dwarf_tag(die) == DW_TAG_union_type ? BTF_FWD_UNION
									: BTF_FWD_STRUCT);
	case BTF_KIND_TYPEDEF:
		return btf__add_typedef(btf, name, node.target);
	case BTF_KIND_VAR:
		return btf__add_var(btf, name, BTF_VAR_GLOBAL_ALLOCATED, node.target);
	case BTF_KIND_FUNC:
		return btf__add_func(btf, name, BTF_FUNC_STATIC, node.target);
	default:
		return write_signature(converter, &node);
	}
}

static bool is_symbol(struct definition *definition)
{
	return dwarf_tag(&definition->die) == DW_TAG_subprogram ||
	       dwarf_tag(&definition->die) == DW_TAG_variable;
}

static void write_per_cpu_section(struct converter *converter, struct address_range range)
{
	uint64_t address;

	if (!range.size)
		return;
	btf__add_datasec(converter->btf, PER_CPU_SECTION, range.size);
	vec_each(each, &converter->index.all) {
		Dwarf_Die *die = &(*each)->die;

		if (dwarf_tag(die) != DW_TAG_variable || (*each)->is_ambiguous ||
		    !dwarf_variable_address(die, &address) || address - range.start >= range.size)
			continue;

		uint32_t id = id_of(converter, die);
		int64_t size = btf__resolve_size(converter->btf, id);

		btf__add_datasec_var_info(converter->btf, id, address - range.start,
					  size > 0 ? size : 0);
	}
}

/* Types come first, so that a name leads to its first definition. */
static void convert(struct converter *converter)
{
	uint32_t index_type = 0;

	for (int wants_symbols = 0; wants_symbols <= 1; wants_symbols++) {
		vec_each(each, &converter->index.all) {
			if (is_symbol(*each) != wants_symbols ||
			    (wants_symbols && (*each)->is_ambiguous))
				continue;

			uint32_t id = id_of(converter, &(*each)->die);

			if (!index_type && dwarf_tag(&(*each)->die) == DW_TAG_base_type)
				index_type = id;
		}
	}
	for (size_t i = 0; i < converter->nodes.count && !converter->failure; i++)
		if (write_node(converter, converter->nodes.items[i], index_type) < 0)
			converter->failure = "a type has no form in BTF";
}

const char *btf_add_dwarf(struct btf *btf, Dwarf *dwarf, struct address_range per_cpu)
{
	struct converter converter = { btf, .by_die = TABLE_OF(uint32_t), TABLE_OF(uint32_t) };

	if (dwarf_index_read(&converter.index, dwarf))
		convert(&converter);
	else
		converter.failure = dwarf_errmsg(-1);
	if (!converter.failure)
		write_per_cpu_section(&converter, per_cpu);
	dwarf_index_free(&converter.index);
	table_free(&converter.by_die);
	table_free(&converter.by_shape);
	vec_free(&converter.nodes);
	return converter.failure;
}
