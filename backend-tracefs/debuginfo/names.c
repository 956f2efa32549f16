/*
 * names.c - each unit repeats the types that it uses. All the entries of a name are kept, and are
 * compared only when it is asked for.
 */
#include "backend-tracefs/debuginfo/names.h"

#include <string.h>

#include "backend-tracefs/types/dwarf_index.h"

struct meaning {
	Dwarf_Die die;
	struct meaning *next;
	bool is_ambiguous; /* known once the others have been compared and dropped */
};

struct walk {
	struct debug_info *info;
	struct strbuf scope;   /* "outer::inner::" */
	struct table imported; /* the set of units of the shared file that have been seen */
	unsigned depth;
	uintptr_t last; /* entry seen in this unit: damaged links could lead to one many times */
};

static char *key_of(int tag, const char *scope, const char *name)
{
	return xasprintf("%d %s%s", tag == DW_TAG_class_type ? DW_TAG_structure_type : tag, scope,
			 name);
}

static void add(struct walk *walk, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	if (!name)
		return;

	autofree char *key = key_of(dwarf_tag(die), strbuf_text(&walk->scope), name);
	struct meaning **first = table_insert(&walk->info->names, key, strlen(key), NULL);
	struct meaning meaning = { *die, .next = *first };

	*first = arena_copy(&walk->info->arena, &meaning, sizeof(meaning));
}

static void add_children(struct walk *walk, Dwarf_Die *parent);

static void add_unit(struct walk *walk, Dwarf_Die *unit)
{
	uintptr_t last = walk->last;

	walk->last = 0;
	add_children(walk, unit);
	walk->last = last;
}

static void add_scope(struct walk *walk, Dwarf_Die *die)
{
	size_t length = walk->scope.length;

	if (dwarf_diename(die))
		strbuf_printf(&walk->scope, "%s::", dwarf_diename(die));
	add_children(walk, die);
	strbuf_truncate(&walk->scope, length);
}

/* The file's own units are all walked anyway. */
static void add_import(struct walk *walk, Dwarf_Die *die)
{
	Dwarf_Die unit;
	bool is_new = false;

	if (entry_follow(die, DW_AT_import, &unit) &&
	    dwarf_cu_getdwarf(unit.cu) != walk->info->dwarf)
		table_insert(&walk->imported, &unit.addr, sizeof(unit.addr), &is_new);
	if (is_new)
		add_unit(walk, &unit);
}

static void add_entry(struct walk *walk, Dwarf_Die *die)
{
	uint64_t address;

	switch (dwarf_tag(die)) {
	case DW_TAG_enumeration_type:
		if (!dwarf_hasattr(die, DW_AT_enum_class))
			add_children(walk, die);
		__attribute__((fallthrough));
	case DW_TAG_typedef:
	case DW_TAG_enumerator:
		if (!dwarf_hasattr(die, DW_AT_declaration))
			add(walk, die);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		if (!dwarf_hasattr(die, DW_AT_declaration))
			add(walk, die);
		add_scope(walk, die);
		break;
	case DW_TAG_variable:
		/* The linker gives 0 to those that it has discarded. */
		if (dwarf_variable_address(die, &address) && address)
			add(walk, die);
		break;
	case DW_TAG_namespace:
		add_scope(walk, die);
		break;
	case DW_TAG_imported_unit:
		add_import(walk, die);
		break;
	default:
		break;
	}
}

static void add_children(struct walk *walk, Dwarf_Die *parent)
{
	Dwarf_Die child;

	if (walk->depth == DEEPEST_TYPE)
		return;
	walk->depth++;
	each_child(child, parent) {
		if ((uintptr_t)child.addr <= walk->last)
			continue;
		walk->last = (uintptr_t)child.addr;
		add_entry(walk, &child);
	}
	walk->depth--;
}

static void list_names(struct debug_info *info)
{
	struct walk walk = { info, .imported = TABLE_OF(char) };
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	info->has_names = true;
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &top, NULL))
		add_unit(&walk, &top);
	strbuf_free(&walk.scope);
	table_free(&walk.imported);
}

static bool spell_meaning(struct strbuf *shape, Dwarf_Die *die)
{
	uint64_t address;

	if (dwarf_tag(die) != DW_TAG_variable)
		return shape_add(shape, die);
	shape_add_number(shape, dwarf_variable_address(die, &address) ? address : 0);
	return true;
}

static void compare_meanings(struct meaning *first)
{
	STRBUF(wanted);
	STRBUF(shape);

	first->is_ambiguous = !spell_meaning(&wanted, &first->die);
	for (struct meaning *other = first->next; other && !first->is_ambiguous;
	     other = other->next) {
		strbuf_truncate(&shape, 0);
		first->is_ambiguous = !spell_meaning(&shape, &other->die) ||
				      shape.length != wanted.length ||
				      memcmp(shape.bytes, wanted.bytes, shape.length) != 0;
	}
	first->next = NULL;
}

static enum name_match find_in_scope(struct debug_info *info, int tag, const char *scope,
				     const char *name, Dwarf_Die *found)
{
	if (info->absence)
		return NAME_IS_ABSENT;
	if (!info->has_names)
		list_names(info);

	autofree char *key = key_of(tag, scope, name);
	struct meaning **first = table_find(&info->names, key, strlen(key));

	if (!first)
		return NAME_IS_ABSENT;
	if ((*first)->next)
		compare_meanings(*first);
	*found = (*first)->die;
	return (*first)->is_ambiguous ? NAME_IS_AMBIGUOUS : NAME_IS_FOUND;
}

enum name_match debug_info_find(struct debug_info *info, int tag, const char *name,
				Dwarf_Die *found)
{
	return find_in_scope(info, tag, "", name, found);
}

enum name_match debug_info_define(struct debug_info *info, Dwarf_Die *declaration, Dwarf_Die *found)
{
	const char *name = dwarf_diename(declaration);
	Dwarf_Die *scopes = NULL;
	int count = name ? dwarf_getscopes_die(declaration, &scopes) : 0;
	bool is_listed = count > 0;
	STRBUF(scope);

	/* The first is the declaration, and the last its unit. */
	for (int i = count - 2; i > 0; i--) {
		int tag = dwarf_tag(&scopes[i]);

		is_listed &= tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
			     tag == DW_TAG_class_type || tag == DW_TAG_union_type;
		if (dwarf_diename(&scopes[i]))
			strbuf_printf(&scope, "%s::", dwarf_diename(&scopes[i]));
	}
	free(scopes);
	return is_listed ? find_in_scope(info, dwarf_tag(declaration), strbuf_text(&scope), name,
					 found)
			 : NAME_IS_ABSENT;
}
