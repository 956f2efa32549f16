/* lookup.c - finds the entries of the table of names in one kernel's symbols and types. */
#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/kernel/system.h"

static const char *find_misfit(struct system *system, const struct function_form *form,
			       const struct kernel_symbol *symbol)
{
	if (form->must_see && system->ops->misses_work &&
	    system->ops->misses_work(system, form->must_see, symbol->name))
		return "the compiler has inlined it into some of its callers";
	if (!form->takes.type)
		return NULL;
	if (system_lacks(system, FEATURE_BTF))
		return arena_printf(&system->arena, "its arguments differ between kernels, and %s",
				    system_lacks(system, FEATURE_BTF));

	const struct type *type =
		kernel_types_function(system_types(system), symbol->module, form->name);

	if (!type)
		return "the kernel's types do not show its arguments";

	const struct type *argument = form->takes.position <= type->member_count
					      ? type->members[form->takes.position - 1].type
					      : NULL;

	if (argument && argument->kind == TYPE_POINTER && argument->target->name &&
	    !strcmp(argument->target->name, form->takes.type))
		return NULL;
	return arena_printf(&system->arena, "this kernel does not pass it the %s",
			    form->takes.type);
}

static struct function_found find_function(struct system *system, const struct function_name *name)
{
	struct kernel_symbols *symbols = system_symbols(system);
	struct function_found none = { .is_known = true };

	for (const struct function_form *form = name->forms; form->name; form++) {
		const struct kernel_symbol *symbol = kernel_symbols_find(symbols, NULL, form->name);
		size_t copies = 0;

		if (!symbol || !symbol->is_code)
			symbol = kernel_symbols_find_copy(symbols, form->name, &copies);
		if (symbol && !(none.misfit = find_misfit(system, form, symbol)))
			return (struct function_found){ true, symbol->name, form - name->forms,
							.copy_count = MIN(copies, UINT8_MAX) };
	}
	return none;
}

const struct function_found *system_function(struct system *system, enum kernel_function function)
{
	struct function_found *found = &system->kernel.functions[function];

	if (!found->is_known)
		*found = find_function(system, &function_names[function]);
	return found;
}

/* Counting is slow, so it is left to a kernel that does it. */
bool system_confuses_name(struct system *system, const char *function)
{
	return system_lacks(system, FEATURE_UNIQUE_NAMES) &&
	       kernel_symbols_count(system_symbols(system), function) > 1;
}

bool system_refuses_kprobe_on(struct system *system, const char *function)
{
	return system_confuses_name(system, function) ||
	       (system->ops->refuses_kprobe && system->ops->refuses_kprobe(system, function));
}

bool system_refuses_kprobe(struct system *system, enum kernel_function function)
{
	const char *name = system_function(system, function)->name;
	struct function_found *found = &system->kernel.functions[function];

	if (!found->is_tried && name)
		found->refuses_kprobe = system_refuses_kprobe_on(system, name);
	found->is_tried = true;
	return found->refuses_kprobe;
}

static struct member_layout find_path(struct kernel_types *types, const char *path)
{
	autofree char *names = xstrdup(path);
	char *rest = names;
	const struct type *type =
		kernel_types_find(types, NULL, NAMESPACE_STRUCT, strsep(&rest, "."));
	struct member_layout layout = { .is_known = true };

	while (type && rest)
		type = kernel_member(type, strsep(&rest, "."), &layout.offset);
	layout.exists = type;
	layout.size = type && type_is_scalar(type) ? type->size : 0;
	layout.is_signed = type && type->is_signed;
	return layout;
}

const struct member_layout *system_member(struct system *system, enum kernel_member member)
{
	struct member_layout *layout = &system->kernel.members[member];

	if (layout->is_known)
		return layout->exists ? layout : NULL;
	for (const char *const *path = member_names[member].paths; *path && !layout->exists; path++)
		*layout = find_path(system_types(system), *path);
	if (!layout->exists && system->ops->find_member && system_lacks(system, FEATURE_BTF))
		system->ops->find_member(system, member);
	return layout->exists ? layout : NULL;
}

const char *system_member_absence(struct system *system, enum kernel_member member)
{
	const char *path = member_names[member].paths[0];
	const char *lack = system_lacks(system, FEATURE_BTF);
	const char *failure = system->kernel.members[member].failure;
	int length = strcspn(path, ".");

	if (lack)
		return arena_printf(&system->arena,
				    "it needs the layout of struct %.*s, but %s%s%s", length, path,
				    failure ?: "", failure ? "; and " : "", lack);
	return arena_printf(&system->arena, "this kernel's struct %.*s has no %s", length, path,
			    path + length + 1);
}
