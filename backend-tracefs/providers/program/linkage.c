#include "backend-tracefs/providers/program/linkage.h"

void linkage_init(struct linkage *linkage, struct program_provider *provider)
{
	*linkage = (struct linkage){ provider, TABLE_OF(struct linked_file) };
}

void linkage_free(struct linkage *linkage)
{
	struct linked_file *file;

	table_each(file, &linkage->files) {
		imports_free(&file->imports);
		name_index_free(&file->import_names);
		name_index_free(&file->export_names);
		callers_free(&file->callers);
	}
	table_free(&linkage->files);
}

struct linked_file *linkage_file(struct linkage *linkage, const struct module *module)
{
	const uint64_t key[] = { module->pid, (uintptr_t)module->object };
	bool is_new;
	struct linked_file *file = table_insert(&linkage->files, key, sizeof(key), &is_new);

	if (is_new)
		file->module = *module;
	return file;
}

void linkage_list_files(struct linkage *linkage, struct linked_file *file, linked_file_list *files)
{
	int64_t pid = file->module.pid;
	const module_list *modules = table_find(&linkage->provider->modules, &pid, sizeof(pid));

	vec_push(files, file);
	vec_each(module, modules)
		if (module->object != file->module.object)
			vec_push(files, linkage_file(linkage, module));
}

struct imports *file_imports(struct linked_file *file)
{
	struct imports *imports = &file->imports;

	if (file->has_imports)
		return imports;
	file->has_imports = true;
	imports_read(imports, file->module.object);
	vec_each(import, &imports->by_slot)
		if (import->name)
			name_index_add(&file->import_names, import->name, strlen(import->name),
				       import - imports->by_slot.items);
	return imports;
}

void file_list_slots(struct linked_file *file, const char *name, linked_address_list *slots)
{
	const struct import *imports = file_imports(file)->by_slot.items;

	name_index_each(link, &file->import_names, name, strlen(name))
		if (!strcmp(imports[link->number].name, name))
			vec_push(slots,
				 (struct linked_address){ file, imports[link->number].slot });
}

const struct callers *file_callers(struct linked_file *file)
{
	if (!file->has_callers)
		callers_read(&file->callers, file_imports(file));
	file->has_callers = true;
	return &file->callers;
}

/* Returns false for an IFUNC whose choice cannot be seen. */
static bool add_function(struct linked_file *file, uint64_t address, bool is_ifunc,
			 linked_address_list *places)
{
	struct code_range choice =
		is_ifunc ? module_ifunc_choice(&file->module, address) : (struct code_range){ 0 };

	vec_push(places, (struct linked_address){ file, is_ifunc ? choice.start : address });
	return !is_ifunc || choice.size;
}

static const struct name_index *file_exports(struct linked_file *file)
{
	const user_symbol_list *symbols = object_symbols(file->module.object);

	if (file->has_exports)
		return &file->export_names;
	file->has_exports = true;
	vec_each(symbol, symbols)
		if (symbol->binding != STB_LOCAL && symbol->type != STT_OBJECT)
			name_index_add(&file->export_names, symbol->name, strlen(symbol->name),
				       symbol - symbols->items);
	return &file->export_names;
}

static bool add_definitions(struct linked_file *file, const char *name, linked_address_list *places)
{
	name_index_each(link, file_exports(file), name, strlen(name)) {
		const struct user_symbol *symbol =
			&file->module.object->symbols.items[link->number];

		if (!strcmp(symbol->name, name) &&
		    !add_function(file, symbol->address, symbol->type == STT_GNU_IFUNC, places))
			return false;
	}
	return true;
}

void linkage_resolve(struct linkage *linkage, struct linked_file *file, uint64_t target,
		     uint64_t slot, linked_address_list *places)
{
	const struct import *import = imports_find(file_imports(file), target, slot);
	linked_file_list files = { 0 };
	bool is_known = true;

	if (import && import->name)
		linkage_list_files(linkage, file, &files);
	else if (import)
		is_known = add_function(file, import->resolver, true, places);
	else if (target && !imports_hold_stub(file_imports(file), target))
		add_function(file, target, false, places);
	vec_each(each, &files)
		is_known = is_known && add_definitions(*each, import->name, places);
	vec_free(&files);
	if (!is_known)
		places->count = 0;
}
