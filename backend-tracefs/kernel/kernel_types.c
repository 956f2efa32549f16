#include "backend-tracefs/kernel/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <dirent.h>
#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/kernel/name_index.h"

/* The kernel's types, or those that a module adds to them. */
struct unit {
	struct kernel_types *owner;
	const char *name;
	struct btf *btf;
	uint32_t first_id, end_id;
	const struct type **converted; /* by id, from `first_id` */
	struct name_index ids;
	uint32_t indexed_kinds; /* a bit for each */
};

struct kernel_types {
	struct arena arena;
	const char *absence;
	const char *folder;	  /* NULL if they came from one file */
	VEC(struct unit *) units; /* the kernel's is first */
	bool has_all_modules, is_partial;
};

struct lazy_struct {
	struct type type;
	struct unit *unit;
	const struct btf_type *source;
};

static const struct type *convert(struct unit *unit, uint32_t id);

struct kernel_types *kernel_types_create(const char *absence)
{
	struct kernel_types *types = xcalloc(1, sizeof(*types));

	types->absence = absence;
	types->folder = "/sys/kernel/btf";
	return types;
}

struct kernel_types *kernel_types_create_from(const char *folder)
{
	struct kernel_types *types = kernel_types_create(NULL);

	types->folder = arena_strdup(&types->arena, folder);
	return types;
}

void kernel_types_free(struct kernel_types *types)
{
	if (!types)
		return;
	for (size_t i = types->units.count; i-- > 0;) {
		name_index_free(&types->units.items[i]->ids);
		btf__free(types->units.items[i]->btf);
	}
	vec_free(&types->units);
	arena_free(&types->arena);
	free(types);
}

static struct unit *add_unit(struct kernel_types *types, const char *name, struct btf *btf)
{
	struct unit *unit = arena_new(&types->arena, struct unit);

	*unit = (struct unit){ types, arena_strdup(&types->arena, name), btf,
			       .first_id = types->units.count ? types->units.items[0]->end_id : 1,
			       .end_id = btf__type_cnt(btf) };
	unit->converted =
		arena_array(&types->arena, const struct type *, unit->end_id - unit->first_id);
	return vec_push(&types->units, unit);
}

struct kernel_types *kernel_types_adopt(struct btf *btf, bool is_partial)
{
	struct kernel_types *types = xmalloc(sizeof(*types));

	*types = (struct kernel_types){ .has_all_modules = true, .is_partial = is_partial };
	add_unit(types, "vmlinux", btf);
	return types;
}

static struct unit *load_unit(struct kernel_types *types, const char *name)
{
	vec_each(known, &types->units)
		if (!strcmp((*known)->name, name))
			return *known;
	if (!types->folder)
		return NULL;

	autofree char *path = xasprintf("%s/%s", types->folder, name);

	libbpf_set_print(NULL);

	struct btf *btf =
		btf__parse_raw_split(path, types->units.count ? types->units.items[0]->btf : NULL);

	return btf ? add_unit(types, name, btf) : NULL;
}

const char *kernel_types_absence(struct kernel_types *types)
{
	if (!types->absence && !load_unit(types, "vmlinux"))
		types->absence =
			"the kernel has no usable BTF (CONFIG_DEBUG_INFO_BTF)" HOW_TO_GIVE_TYPES;
	return types->absence;
}

const char *kernel_types_shortfall(struct kernel_types *types)
{
	return types->is_partial
		       ? "the file of types has only what its own scripts need" HOW_TO_GIVE_TYPES
		       : kernel_types_absence(types);
}

static void load_all_modules(struct kernel_types *types)
{
	DIR *folder = types->has_all_modules ? NULL : opendir(types->folder);

	types->has_all_modules = true;
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			load_unit(types, entry->d_name);
	closedir(folder);
}

static const char *name_at(const struct unit *unit, uint32_t offset)
{
	const char *name = btf__name_by_offset(unit->btf, offset);

	return name && *name ? name : NULL;
}

static const char *tagged_name(struct unit *unit, const char *tag, const struct btf_type *source)
{
	const char *name = name_at(unit, source->name_off);

	return arena_printf(&unit->owner->arena, "%s %s", tag, name ? name : "(anonymous)");
}

static void load_members(struct type *type)
{
	const struct type *original = type->aliased ? type->aliased : type;
	const struct lazy_struct *lazy = CONTAINER_OF(original, struct lazy_struct, type);
	size_t count = btf_vlen(lazy->source);
	struct member *members = arena_array(&lazy->unit->owner->arena, struct member, count);

	for (size_t i = 0; i < count; i++) {
		const struct btf_member *source = &btf_members(lazy->source)[i];

		members[i] = (struct member){
			.name = name_at(lazy->unit, source->name_off),
			.type = convert(lazy->unit, source->type),
			.bit_offset = btf_member_bit_offset(lazy->source, i),
			.bit_width = btf_member_bitfield_size(lazy->source, i),
		};
		if (members[i].bit_width)
			members[i].type =
				type_of_bit_field(&lazy->unit->owner->arena, members[i].type);
	}
	type->members = members;
	type->member_count = count;
	type->load_members = NULL;
}

static const struct type *convert_struct(struct unit *unit, uint32_t id,
					 const struct btf_type *source)
{
	struct lazy_struct *lazy = arena_new(&unit->owner->arena, struct lazy_struct);
	bool is_union = btf_is_union(source) || (btf_is_fwd(source) && btf_kflag(source));

	lazy->unit = unit;
	lazy->source = source;
	lazy->type.kind = is_union ? TYPE_UNION : TYPE_STRUCT;
	lazy->type.name = tagged_name(unit, is_union ? "union" : "struct", source);
	if (!btf_is_fwd(source)) {
		lazy->type.size = source->size;
		lazy->type.alignment = MAX(btf__align_of(unit->btf, id), 1);
		lazy->type.load_members = load_members;
	}
	return &lazy->type;
}

static struct type *copy_type(struct unit *unit, const struct type *type, const char *name)
{
	struct type *copy = arena_copy(&unit->owner->arena, type, sizeof(*type));

	copy->name = name;
	return copy;
}

static struct enumerator enumerator_at(const struct unit *unit, const struct btf_type *source,
				       size_t i)
{
	if (btf_is_enum64(source))
		return (struct enumerator){ name_at(unit, btf_enum64(source)[i].name_off),
					    btf_enum64_value(&btf_enum64(source)[i]) };
	return (struct enumerator){ name_at(unit, btf_enum(source)[i].name_off),
				    btf_enum(source)[i].val };
}

static const struct type *convert_enum(struct unit *unit, const struct btf_type *source)
{
	struct type *type = copy_type(unit, type_integer(source->size, source->size >= sizeof(int)),
				      tagged_name(unit, "enum", source));
	struct enumerator *all =
		arena_array(&unit->owner->arena, struct enumerator, btf_vlen(source));

	for (size_t i = 0; i < btf_vlen(source); i++)
		all[i] = enumerator_at(unit, source, i);
	type->enumerators = all;
	type->enumerator_count = btf_vlen(source);
	return type;
}

static const struct type *convert_integer(struct unit *unit, const struct btf_type *source)
{
	/* Plain char is unsigned in newer kernels; it is text all the same. */
	bool is_signed = (btf_int_encoding(source) & BTF_INT_SIGNED) ||
			 !strcmp(btf__name_by_offset(unit->btf, source->name_off), "char");

	if (source->size > sizeof(uint64_t))
		return type_array_of(&unit->owner->arena, type_integer(sizeof(uint64_t), false),
				     source->size / sizeof(uint64_t));
	return type_integer(source->size, is_signed);
}

static const struct type *convert_function(struct unit *unit, const struct btf_type *source)
{
	struct type *type = arena_new(&unit->owner->arena, struct type);
	struct member *parameters =
		arena_array(&unit->owner->arena, struct member, btf_vlen(source));

	/* A parameter with no type stands for "...". */
	for (size_t i = 0; i < btf_vlen(source) && btf_params(source)[i].type; i++)
		parameters[type->member_count++] = (struct member){
			.name = name_at(unit, btf_params(source)[i].name_off),
			.type = convert(unit, btf_params(source)[i].type),
		};
	type->kind = TYPE_FUNCTION;
	type->members = parameters;
	type->target = convert(unit, source->type);
	return type;
}

static const struct type *convert_typedef(struct unit *unit, const struct btf_type *source)
{
	const struct type *target = convert(unit, source->type);
	struct type *alias = copy_type(unit, target, name_at(unit, source->name_off));

	alias->aliased = target->aliased ? target->aliased : target;
	return alias;
}

static const struct type *convert_new(struct unit *unit, uint32_t id)
{
	const struct btf_type *source = btf__type_by_id(unit->btf, id);
	struct arena *arena = &unit->owner->arena;

	switch (btf_kind(source)) {
	case BTF_KIND_INT:
		return convert_integer(unit, source);
	case BTF_KIND_FLOAT:
		return copy_type(unit,
				 &(struct type){ TYPE_FLOAT, .size = source->size, .alignment = 1 },
				 name_at(unit, source->name_off));
	case BTF_KIND_PTR:
		return type_pointer_to(arena, convert(unit, source->type),
				       btf__pointer_size(unit->btf) ?: sizeof(uint64_t));
	case BTF_KIND_ARRAY:
		return type_array_of(arena, convert(unit, btf_array(source)->type),
				     btf_array(source)->nelems);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_FWD:
		return convert_struct(unit, id, source);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return convert_enum(unit, source);
	case BTF_KIND_TYPEDEF:
		return convert_typedef(unit, source);
	case BTF_KIND_FUNC_PROTO:
		return convert_function(unit, source);
	default: /* qualifiers, tags, functions and variables all stand for another type */
		return convert(unit, source->type);
	}
}

static const struct type *convert(struct unit *unit, uint32_t id)
{
	if (!id)
		return &type_void;
	if (id < unit->first_id)
		unit = unit->owner->units.items[0];

	const struct type **converted = &unit->converted[id - unit->first_id];

	if (!*converted)
		*converted = convert_new(unit, id);
	return *converted;
}

static bool has_kind(const struct btf_type *source, unsigned kind)
{
	return (btf_is_enum64(source) ? BTF_KIND_ENUM : btf_kind(source)) == kind;
}

static void index_kind(struct unit *unit, unsigned kind)
{
	for (uint32_t id = unit->first_id; id < unit->end_id; id++) {
		const struct btf_type *source = btf__type_by_id(unit->btf, id);
		const char *name = has_kind(source, kind) ? name_at(unit, source->name_off) : NULL;

		if (name)
			name_index_add(&unit->ids, name, strlen(name), id);
	}
	unit->indexed_kinds |= 1U << kind;
}

static const struct type *find_in_unit(struct unit *unit, unsigned kind, const char *name)
{
	if (!(unit->indexed_kinds & 1U << kind))
		index_kind(unit, kind);
	name_index_each(link, &unit->ids, name, strlen(name)) {
		const struct btf_type *source = btf__type_by_id(unit->btf, link->number);

		if (has_kind(source, kind) && !strcmp(name_at(unit, source->name_off), name))
			return convert(unit, link->number);
	}
	return NULL;
}

static const struct type *find(struct kernel_types *types, const char *module, unsigned kind,
			       const char *name)
{
	if (kernel_types_absence(types))
		return NULL;

	struct unit *named = module && !strchr(module, '/') ? load_unit(types, module) : NULL;
	const struct type *type = named ? find_in_unit(named, kind, name) : NULL;

	if (!type)
		type = find_in_unit(types->units.items[0], kind, name);
	if (type || module)
		return type;
	load_all_modules(types);
	for (size_t i = 1; !type && i < types->units.count; i++)
		type = find_in_unit(types->units.items[i], kind, name);
	return type;
}

const struct type *kernel_types_find(struct kernel_types *types, const char *module,
				     enum type_namespace space, const char *name)
{
	static const unsigned kinds[] = {
		[NAMESPACE_TYPEDEF] = BTF_KIND_TYPEDEF,
		[NAMESPACE_STRUCT] = BTF_KIND_STRUCT,
		[NAMESPACE_UNION] = BTF_KIND_UNION,
		[NAMESPACE_ENUM] = BTF_KIND_ENUM,
	};

	return find(types, module, kinds[space], name);
}

const struct type *kernel_types_variable(struct kernel_types *types, const char *module,
					 const char *name)
{
	return find(types, module, BTF_KIND_VAR, name);
}

const struct type *kernel_types_function(struct kernel_types *types, const char *module,
					 const char *name)
{
	return find(types, module, BTF_KIND_FUNC, name);
}

bool kernel_types_per_cpu_offset(struct kernel_types *types, const char *name, int64_t *offset)
{
	if (kernel_types_absence(types))
		return false;

	const struct btf *btf = types->units.items[0]->btf;
	int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	int wanted = btf__find_by_name_kind(btf, name, BTF_KIND_VAR);
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (size_t i = 0; section && i < btf_vlen(section); i++) {
		if ((int)btf_var_secinfos(section)[i].type == wanted) {
			*offset = btf_var_secinfos(section)[i].offset;
			return true;
		}
	}
	return false;
}

bool kernel_types_enumerator(struct kernel_types *types, const char *name, int64_t *value)
{
	if (kernel_types_absence(types))
		return false;

	const struct unit *unit = types->units.items[0];

	for (uint32_t id = unit->first_id; id < unit->end_id; id++) {
		const struct btf_type *source = btf__type_by_id(unit->btf, id);

		for (size_t i = 0; btf_is_any_enum(source) && i < btf_vlen(source); i++) {
			struct enumerator enumerator = enumerator_at(unit, source, i);

			if (enumerator.name && !strcmp(enumerator.name, name)) {
				*value = enumerator.value;
				return true;
			}
		}
	}
	return false;
}

static const struct type *stored_type(const struct member *member)
{
	unsigned width = member->bit_width;

	if (!width)
		return member->type;
	if (member->bit_offset % 8 || width % 8 || !powerof2(width))
		return &type_void;
	return type_integer(width / 8, member->type->is_signed);
}

const struct type *kernel_member(const struct type *container, const char *name, int64_t *offset)
{
	size_t count;
	const struct member *members = type_members(container, &count);

	for (size_t i = 0; i < count; i++) {
		const struct type *found = NULL;

		if (!members[i].name)
			found = kernel_member(members[i].type, name, offset);
		else if (!strcmp(members[i].name, name))
			found = stored_type(&members[i]);
		if (found) {
			*offset += members[i].bit_offset / 8;
			return found;
		}
	}
	return NULL;
}
