#include "backend-tracefs/debuginfo/debug_info.h"

#include <elfutils/libdwelf.h>
#include <string.h>

#include "backend-tracefs/types/elf_file.h"
#include "backend-tracefs/user/debug_file.h"
#include "backend-tracefs/user/elf_limits.h"
#include "dcore/base/text.h"

/* libdw reads and unpacks every such section at once. */
static bool fits_memory(Elf *elf)
{
	uint64_t left = LARGEST_ELF_READ;
	GElf_Shdr header;
	GElf_Chdr packed;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name || !strstr(name, "debug"))
			continue;
		if (text_starts_with(name, ".zdebug") ||
		    __builtin_sub_overflow(left, header.sh_size, &left) ||
		    (gelf_getchdr(section, &packed) &&
		     __builtin_sub_overflow(left, packed.ch_size, &left)))
			return false;
	}
	return true;
}

/* Once libdw has unpacked them. It would give a last string that has no end. */
static bool strings_end(const struct object *file)
{
	static const char *const sections[] = { ".debug_str", ".debug_line_str" };
	GElf_Shdr header;

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const Elf_Data *data =
			elf_getdata(object_section(file, sections[i], &header), NULL);

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

static Dwarf *begin(struct debug_info *info, const struct object *file)
{
	const char *name = info->object->name;

	if (!file->elf || !fits_memory(file->elf)) {
		info->absence = arena_printf(&info->arena, "the DWARF of %s is over %d MiB", name,
					     LARGEST_ELF_READ >> 20);
		return NULL;
	}

	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (dwarf && strings_end(file))
		return dwarf;
	info->absence = arena_printf(&info->arena, "the DWARF of %s cannot be read: %s", name,
				     dwarf ? "its last string has no end" : dwarf_errmsg(-1));
	dwarf_end(dwarf);
	return NULL;
}

/* Left to itself, libdw would take a file of that name from any build. */
static void open_shared(struct debug_info *info)
{
	const char *link;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &link, &id);
	STRBUF(build_id);

	if (size <= 0)
		return;
	spell_build_id(&build_id, id, size);
	info->shared_file =
		debug_file_find_shared(info->object, info->file, strbuf_text(&build_id), link);
	if (!info->shared_file)
		info->absence = arena_printf(
			&info->arena, "part of the DWARF of %s is in %s, which was not found",
			info->object->name, link);
	else if ((info->shared = begin(info, info->shared_file)))
		dwarf_setalt(info->dwarf, info->shared);
}

struct debug_info *debug_info_open(struct object *object)
{
	struct debug_info *info = xmalloc(sizeof(*info));

	*info = (struct debug_info){ object, .searched_units = TABLE_OF(char),
				     .functions = TABLE_OF(Dwarf_Die), .names = TABLE_OF(void *),
				     .types = TABLE_OF(void *) };
	info->file = object_holds(object, ".debug_info") ? object_twin(object)
							 : debug_file_find(object, ".debug_info");
	if (!info->file)
		info->absence = arena_printf(
			&info->arena,
			"%s has no DWARF (build it with -g, or install its debug file)",
			object->name);
	else if ((info->dwarf = begin(info, info->file)))
		open_shared(info);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	if (info->file)
		object_free(info->file);
	if (info->shared_file)
		object_free(info->shared_file);
	vec_free(&info->ranges);
	table_free(&info->searched_units);
	table_free(&info->functions);
	table_free(&info->names);
	table_free(&info->types);
	arena_free(&info->arena);
	free(info);
}

/* Not every compiler writes .debug_aranges. The linker gives 0 to code that it has discarded. */
static void list_ranges(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;
	Dwarf_Addr base, start, end;

	info->has_ranges = true;
	while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &top, NULL))
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&top, at, &base, &start, &end)) > 0;)
			if (start)
				vec_push(&info->ranges, (struct unit_range){ start, end, top });
}

static int add_function(Dwarf_Die *function, void *context)
{
	struct debug_info *info = context;
	Dwarf_Addr base, start, end;
	bool is_new;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		Dwarf_Die *known = table_insert(&info->functions, &start, sizeof(start), &is_new);

		if (is_new)
			*known = *function;
	}
	return DWARF_CB_OK;
}

static void search_unit(struct debug_info *info, Dwarf_Die *unit)
{
	bool is_new;

	table_insert(&info->searched_units, &unit->addr, sizeof(unit->addr), &is_new);
	if (is_new)
		dwarf_getfuncs(unit, add_function, info, 0);
}

const char *debug_info_function(struct debug_info *info, uint64_t address, Dwarf_Die *function)
{
	if (info->absence)
		return info->absence;
	if (!info->has_ranges)
		list_ranges(info);
	vec_each(range, &info->ranges) {
		if (address < range->start || address >= range->end)
			continue;
		if (dwarf_hasattr(&range->unit, DW_AT_dwo_name) ||
		    dwarf_hasattr(&range->unit, DW_AT_GNU_dwo_name))
			return "its DWARF is in a .dwo file (build it without -gsplit-dwarf)";
		search_unit(info, &range->unit);
	}

	const Dwarf_Die *found = table_find(&info->functions, &address, sizeof(address));

	if (!found)
		return "its file's DWARF does not describe it";
	*function = *found;
	return NULL;
}
