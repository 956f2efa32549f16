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
	if (!file->has_imports)
		imports_read(&file->imports, file->module.object);
	file->has_imports = true;
	return &file->imports;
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

static bool add_definitions(struct linked_file *file, const char *name, linked_address_list *places)
{
	vec_each(symbol, object_symbols(file->module.object))
		if (symbol->binding != STB_LOCAL && symbol->type != STT_OBJECT &&
		    !strcmp(symbol->name, name) &&
		    !add_function(file, symbol->address, symbol->type == STT_GNU_IFUNC, places))
			return false;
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
