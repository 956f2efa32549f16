#include "backend-tracefs/providers/program/program_names.h"

#include "backend-tracefs/arch/convention.h"
#include "backend-tracefs/debuginfo/names.h"
#include "backend-tracefs/debuginfo/types.h"
#include "backend-tracefs/types/dwarf_index.h"

struct named_variable {
	struct module module;
	uint64_t address;
	const char *exported_name; /* if another file's variable could take its place; or NULL */
	struct table rivals;	   /* of bool, by object: whether it exports that name */
};

struct program_names {
	struct model model;
	struct program_finder finder;
	struct program_variables locator;
	struct provider_context *context;
	VEC(struct program_provider *) providers;
	struct table debug_infos; /* by object */
	VEC(struct named_variable) variables;
	struct arena arena;
};

/* A name in one file. */
struct finding {
	const struct module *module;
	struct debug_info *info;
	bool has_entry; /* or else it is a variable that has only a symbol */
	Dwarf_Die entry;
	uint64_t address;
};

struct debug_info *program_names_debug_info(struct program_names *names, struct object *object)
{
	struct debug_info **info = table_insert(&names->debug_infos, &object, sizeof(object), NULL);

	return *info = *info ?: debug_info_open(object);
}

static void add_matching(module_list *found, const module_list *modules, const char *pattern)
{
	for (size_t i = 0; modules && i < modules->count; i++) {
		const struct module *module = &modules->items[i];
		bool is_wanted = !pattern || module_matches(pattern, module);

		vec_each(known, found)
			is_wanted =
				is_wanted && !object_is_same_file(known->object, module->object);
		if (is_wanted)
			vec_push(found, *module);
	}
}

/* Of all that run on the machine, only a file that is named is searched. */
static void add_probed(module_list *found, const struct program_provider *provider,
		       const char *pattern)
{
	const module_list *modules;
	int64_t pid;

	table_each(modules, &provider->modules) {
		memcpy(&pid, table_key(&provider->modules, modules, NULL), sizeof(pid));
		if (pid > 0 || (pid == EVERY_PROCESS && pattern && strcmp(pattern, "a.out") != 0))
			add_matching(found, modules, pattern);
	}
}

static void add_libraries(module_list *found, const struct provider_context *context,
			  const char *pattern)
{
	for (size_t i = 0; i < context->library_count; i++) {
		struct module library = { .object = objects_load(spaces_objects(context->spaces),
								 context->libraries[i]) };

		if (library.object && object_can_be_probed(library.object))
			add_matching(found, &(module_list){ &library, .count = 1 }, pattern);
	}
}

/* Only for a variable must a command of -c have loaded its libraries. */
static void list_files(struct program_names *names, const char *scope, bool needs_addresses,
		       module_list *found)
{
	struct provider_context *context = names->context;
	struct program_provider *first = names->providers.items[0];
	autofree char *process = xstrndup(scope, strcspn(scope, "`"));
	int64_t pid = provider_pid(process, "pid");
	const char *pattern = strchr(scope, '`') ? strchr(scope, '`') + 1 : NULL;
	DIAG(ignored);

	if (pid > 0) {
		add_matching(found, modules_of(first, pid, NO_LOC, &ignored), pattern);
		return;
	}
	if (strcmp(process, "pid") != 0)
		pattern = scope;
	for (const struct target *target = context->targets;
	     target < context->targets + context->target_count; target++)
		add_matching(found,
			     needs_addresses ? modules_of(first, target->pid, NO_LOC, &ignored)
					     : modules_foreseen(first, target),
			     pattern);
	vec_each(provider, &names->providers)
		add_probed(found, *provider, pattern);
	add_libraries(found, context, pattern);
}

static int tag_of(const struct program_query *query)
{
	static const int tags[] = { [NAMESPACE_TYPEDEF] = DW_TAG_typedef,
				    [NAMESPACE_STRUCT] = DW_TAG_structure_type,
				    [NAMESPACE_UNION] = DW_TAG_union_type,
				    [NAMESPACE_ENUM] = DW_TAG_enumeration_type };

	if (query->kind == PROGRAM_TYPE)
		return tags[query->space];
	return query->kind == PROGRAM_VARIABLE ? DW_TAG_variable : DW_TAG_enumerator;
}

static enum name_match find_symbol(struct object *object, const char *name, uint64_t *address)
{
	*address = 0;
	vec_each(symbol, object_symbols(object)) {
		if (symbol->type != STT_OBJECT || strcmp(symbol->name, name) != 0)
			continue;
		if (*address && *address != symbol->address)
			return NAME_IS_AMBIGUOUS;
		*address = symbol->address;
	}
	return *address ? NAME_IS_FOUND : NAME_IS_ABSENT;
}

static enum name_match find_in_file(struct program_names *names, const struct module *module,
				    const struct program_query *query, struct finding *finding)
{
	*finding =
		(struct finding){ module, .info = program_names_debug_info(names, module->object) };

	enum name_match match =
		debug_info_find(finding->info, tag_of(query), query->name, &finding->entry);

	finding->has_entry = match != NAME_IS_ABSENT;
	if (query->kind != PROGRAM_VARIABLE)
		return match;
	if (!finding->has_entry)
		return find_symbol(module->object, query->name, &finding->address);
	dwarf_variable_address(&finding->entry, &finding->address);
	return match;
}

static bool mean_the_same(struct finding *a, struct finding *b)
{
	STRBUF(left);
	STRBUF(right);

	return !a->address && a->module->object->code == b->module->object->code &&
	       shape_add(&left, &a->entry) && shape_add(&right, &b->entry) &&
	       left.length == right.length && !memcmp(left.bytes, right.bytes, left.length);
}

/* Among the executables, or among the libraries. Sets the answer if it is ambiguous. */
static bool find_among(struct program_names *names, const module_list *files, bool are_main,
		       const struct program_query *query, struct finding *first,
		       struct program_answer *answer)
{
	struct finding other;

	vec_each(file, files) {
		enum name_match match = file->is_main == are_main
						? find_in_file(names, file, query, &other)
						: NAME_IS_ABSENT;

		if (match == NAME_IS_AMBIGUOUS)
			answer->absence =
				arena_printf(&names->arena,
					     "%s has different meanings in the source files of %s",
					     query->name, file->object->name);
		else if (match == NAME_IS_FOUND && !first->module)
			*first = other;
		else if (match == NAME_IS_FOUND && !mean_the_same(first, &other))
			answer->absence =
				arena_printf(&names->arena,
					     "%s is one thing in %s and another in %s: name the "
					     "module, or the process as in pid123`%s",
					     query->name, first->module->object->path,
					     file->object->path, query->name);
	}
	answer->is_ambiguous = answer->absence;
	return first->module || answer->is_ambiguous;
}

static const char *explain_absence(struct program_names *names, const module_list *files,
				   const struct program_query *query)
{
	static const char *const nouns[] = { "typedef", "struct", "union", "enum" };
	const struct module *file = files->items;

	vec_each(each, files)
		file = each->is_main && !file->is_main ? each : file;
	if (query->kind == PROGRAM_VARIABLE)
		return arena_printf(
			&names->arena,
			"%s has no variable %s, unless it is local to a function or a thread",
			file->object->name, query->name);
	return program_names_debug_info(names, file->object)->absence
		       ?: arena_printf(&names->arena, "%s has no %s %s", file->object->name,
				       query->kind == PROGRAM_TYPE ? nouns[query->space]
								   : "enumerator",
				       query->name);
}

/* An executable that uses a library's variable has a copy, which is then the only one in use. */
static int64_t add_variable(struct program_names *names, const struct finding *finding,
			    const char *name)
{
	struct named_variable variable = { *finding->module, finding->address,
					   .rivals = TABLE_OF(bool) };
	const struct module *module = finding->module;
	DIAG(ignored);

	if (!module->is_main && object_exported_data(module->object, name) == finding->address)
		variable.exported_name = arena_strdup(&names->arena, name);

	const module_list *all =
		variable.exported_name && module->pid
			? modules_of(names->providers.items[0], module->pid, NO_LOC, &ignored)
			: NULL;

	for (size_t i = 0; all && i < all->count; i++)
		if (all->items[i].is_main && object_exported_data(all->items[i].object, name))
			variable = (struct named_variable){ all->items[i],
							    .address = object_exported_data(
								    all->items[i].object, name) };
	vec_each(known, &names->variables)
		if (known->module.object == variable.module.object &&
		    known->module.pid == variable.module.pid && known->address == variable.address)
			return known - names->variables.items;
	vec_push(&names->variables, variable);
	return (int64_t)names->variables.count - 1;
}

static void give_answer(struct program_names *names, struct finding *finding,
			const struct program_query *query, struct program_answer *answer)
{
	if (query->kind == PROGRAM_TYPE) {
		answer->type = debug_info_type(finding->info, &finding->entry);
	} else if (query->kind == PROGRAM_ENUMERATOR) {
		answer->value = entry_number(&finding->entry, DW_AT_const_value, 0);
	} else {
		answer->value = add_variable(names, finding, query->name);
		if (finding->has_entry)
			answer->type = debug_info_type_of(finding->info, &finding->entry);
		else
			answer->absence =
				finding->info->absence ?: "its file's DWARF leaves it out";
	}
}

static bool find(struct program_finder *finder, const struct program_query *query,
		 struct program_answer *answer)
{
	struct program_names *names = CONTAINER_OF(finder, struct program_names, finder);
	struct finding finding = { 0 };
	module_list files = { 0 };

	list_files(names, query->scope, query->kind == PROGRAM_VARIABLE, &files);

	bool is_found = (find_among(names, &files, true, query, &finding, answer) ||
			 find_among(names, &files, false, query, &finding, answer)) &&
			!answer->is_ambiguous;

	if (is_found)
		give_answer(names, &finding, query, answer);
	else if (files.count && !answer->is_ambiguous)
		answer->absence = explain_absence(names, &files, query);
	vec_free(&files);
	return is_found;
}

static uint64_t address_of_site(const struct program_site *site)
{
	vec_each(segment, &site->object->segments)
		if (site->offset - segment->p_offset < segment->p_filesz)
			return site->offset - segment->p_offset + segment->p_vaddr;
	return 0;
}

/* In its own file, the probe's address finds it wherever each process has loaded that. */
static const char *locate(struct program_variables *locator, uint64_t index,
			  const struct program_site *site, struct place *place)
{
	struct program_names *names = CONTAINER_OF(locator, struct program_names, locator);

	if (index >= names->variables.count)
		return "no variable has that number";

	const struct named_variable *variable = &names->variables.items[index];
	const struct module *module = &variable->module;

	if (site && object_is_same_file(site->object, module->object)) {
		place->base =
			fetch_keep(&names->arena,
				   REGISTER(convention_of(module->object->code)->program_counter));
		place->offset = (int64_t)(variable->address - address_of_site(site));
		return NULL;
	}
	if (!module->pid || !module->is_loaded)
		return "where its file will lie is not known, so only a probe in that file can";
	place->base = fetch_keep(&names->arena, CONSTANT(module->bias + variable->address));
	return NULL;
}

static struct program_names *names_of(struct model *model)
{
	return CONTAINER_OF(model, struct program_names, model);
}

static int require(struct model *model, struct plan *plan, UNUSED enum fact fact, bool is_live_only,
		   struct diag *diag)
{
	struct model *spaces = spaces_model(names_of(model)->context->spaces);

	if (is_live_only)
		return diag_fail(diag, "a program's variable is read by a probe that fires in its "
				       "process, and BEGIN, END and ticks fire in the tracer");
	return spaces->require(spaces, plan, FACT_ADDRESS_SPACE, false, diag);
}

static bool is_rival(struct named_variable *variable, const struct object *object)
{
	bool is_new, *exports = table_insert(&variable->rivals, &object, sizeof(object), &is_new);

	if (is_new)
		*exports = object_exported_data(object, variable->exported_name);
	return *exports;
}

static const char *find_address(struct named_variable *variable, const struct space *space,
				int64_t *address)
{
	uint64_t bias;

	*address = 0;
	vec_each(mapping, &space->mappings) {
		if (!mapping->object || mapping->object->fd < 0)
			continue;
		if (!object_is_same_file(mapping->object, variable->module.object)) {
			if (variable->exported_name && is_rival(variable, mapping->object))
				return "another of the process's files has a variable of that "
				       "name, "
				       "which may be the one in use";
		} else if (!*address && mapping_bias(mapping, &bias)) {
			*address = bias + variable->address;
		}
	}
	return *address ? NULL : "the process has not loaded the variable's file";
}

static const char *answer_address(struct model *model, const struct firing *firing,
				  UNUSED enum fact fact, int64_t index, union scalar_or_text *value)
{
	struct program_names *names = names_of(model);
	struct model *spaces = spaces_model(names->context->spaces);

	if ((uint64_t)index >= names->variables.count)
		return "no variable has that number";
	return spaces->answer(spaces, firing, FACT_ADDRESS_SPACE, 0, value)
		       ?: find_address(&names->variables.items[index],
				       spaces_get(names->context->spaces, value->integer),
				       &value->integer);
}

static void free_names(struct model *model)
{
	struct program_names *names = names_of(model);
	struct debug_info **info;

	table_each(info, &names->debug_infos)
		debug_info_free(*info);
	vec_each(variable, &names->variables)
		table_free(&variable->rivals);
	table_free(&names->debug_infos);
	vec_free(&names->variables);
	vec_free(&names->providers);
	arena_free(&names->arena);
	free(names);
}

struct program_names *program_names_create(struct provider_context *context)
{
	static const enum fact facts[] = { FACT_PROGRAM_VARIABLE, FACT_COUNT };
	struct program_names *names = xmalloc(sizeof(*names));

	*names = (struct program_names){
		{ facts, require, .answer = answer_address, .free = free_names },
		{ find },
		{ locate },
		context,
		.debug_infos = TABLE_OF(struct debug_info *),
	};
	return names;
}

struct model *program_names_model(struct program_names *names)
{
	return &names->model;
}

struct program_variables *program_names_variables(struct program_names *names)
{
	return &names->locator;
}

struct program_finder *program_names_finder(struct program_names *names)
{
	return &names->finder;
}

void program_names_add_provider(struct program_names *names, struct program_provider *provider)
{
	vec_push(&names->providers, provider);
}
