#include "backend-tracefs/types/btf_graph.h"

#include <sys/param.h>

#include "dcore/base/alloc.h"

enum {
	DEEPEST_TYPE = 100,
	LARGEST_INTEGER = 16
};

uint32_t *btf_reference(const struct btf_type *type, size_t index)
{
	size_t count = btf_vlen(type);
	uint32_t *own = (uint32_t *)&type->type;

	switch (btf_kind(type)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
	case BTF_KIND_FWD:
		return NULL;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return index < count ? &btf_members(type)[index].type : NULL;
	case BTF_KIND_DATASEC:
		return index < count ? &btf_var_secinfos(type)[index].type : NULL;
	case BTF_KIND_FUNC_PROTO:
		return index < count ? &btf_params(type)[index].type : index == count ? own : NULL;
	case BTF_KIND_ARRAY:
		return !index	    ? &btf_array(type)->type
		       : index == 1 ? &btf_array(type)->index_type
				    : NULL;
	default:
		return index ? NULL : own;
	}
}

const char *btf_name(const struct btf *btf, uint32_t offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static bool member_fits(const struct btf *btf, const struct btf_type *type, uint32_t index)
{
	uint64_t width = btf_member_bitfield_size(type, index);
	int64_t size = btf__resolve_size(btf, btf_members(type)[index].type);

	return size >= 0 && width <= 8 * (uint64_t)size &&
	       btf_member_bit_offset(type, index) + width <= 8 * (uint64_t)type->size;
}

static bool is_sound(const struct btf *btf, const struct btf_type *type)
{
	const uint32_t *reference;

	for (size_t i = 0; (reference = btf_reference(type, i)); i++)
		if (*reference >= btf__type_cnt(btf) ||
		    (*reference && btf_is_datasec(btf__type_by_id(btf, *reference))))
			return false;
	if (btf_is_int(type) || btf_is_any_enum(type))
		return type->size && powerof2(type->size) &&
		       type->size <= (btf_is_int(type) ? LARGEST_INTEGER : sizeof(uint64_t)) &&
		       btf__name_by_offset(btf, type->name_off);
	return btf__name_by_offset(btf, type->name_off);
}

/* A struct is converted without its members, and a pointer is measured without its target. */
static bool ends_chain(const struct btf_type *type, bool is_by_value)
{
	return is_by_value ? btf_is_ptr(type) : btf_is_composite(type);
}

/* `heights` has 0 for a type that has not been reached. */
static unsigned height_of(const struct btf *btf, uint32_t id, bool is_by_value, uint8_t *heights,
			  unsigned depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const uint32_t *reference;
	unsigned height = 0;

	if (!id || heights[id] || ends_chain(type, is_by_value))
		return heights[id];
	heights[id] = DEEPEST_TYPE;
	for (size_t i = 0; depth < DEEPEST_TYPE && (reference = btf_reference(type, i)); i++) {
		unsigned below = height_of(btf, *reference, is_by_value, heights, depth + 1);

		height = MAX(height, below);
	}
	if (depth < DEEPEST_TYPE)
		heights[id] = MIN(height + 1, DEEPEST_TYPE);
	return heights[id];
}

uint32_t btf_find_damage(const struct btf *btf)
{
	uint32_t count = btf__type_cnt(btf);
	autofree uint8_t *by_value = xcalloc(count, 1), *by_name = xcalloc(count, 1);

	for (uint32_t id = 1; id < count; id++)
		if (!is_sound(btf, btf__type_by_id(btf, id)))
			return id;
	for (uint32_t id = 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (height_of(btf, id, true, by_value, 0) >= DEEPEST_TYPE ||
		    height_of(btf, id, false, by_name, 0) >= DEEPEST_TYPE)
			return id;
		for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
			if (!member_fits(btf, type, i))
				return id;
	}
	return 0;
}
