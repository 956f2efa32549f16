#include "backend-tracefs/kernel/system.h"

#include "backend-tracefs/kernel/d_names.h"

void system_init(struct system *system, const struct system_ops *ops, const struct options *options)
{
	*system = (struct system){
		ops,
		options,

		.names = d_names,
		.noun = "kernel",
	};
}

void system_free(struct system *system)
{
	if (!system)
		return;
	kernel_memory_close(system->memory);
	kernel_symbols_free(system->kernel.symbols);
	kernel_types_free(system->kernel.types);
	arena_free(&system->arena);
	diag_clear(&system->unreadable_event);
	system->ops->free(system);
}

const char *feature_title(enum kernel_feature feature)
{
	static const char *const titles[] = {
#define FEATURE(name, title) title,
#include "backend-tracefs/kernel/features.def"
#undef FEATURE
	};

	return titles[feature];
}

const char *system_lacks(struct system *system, enum kernel_feature feature)
{
	struct feature_state *state = &system->kernel.features[feature];

	if (!state->is_known)
		*state = (struct feature_state){ true, system->ops->find_lack(system, feature) };
	return state->lack;
}

struct catalog *system_catalog(struct system *system, struct diag *diag)
{
	if (!system->kernel.events)
		system->kernel.events = system->ops->open_events(system, diag);
	return system->kernel.events;
}

const struct event_format *system_event(struct system *system, const char *group, const char *name)
{
	DIAG(ignored);
	struct catalog *catalog = system_catalog(system, &ignored);
	const struct event_format *event =
		catalog ? catalog->find(catalog, group, name, &system->unreadable_event) : NULL;

	return event && system->ops->can_give(system, event) ? event : NULL;
}

const struct arch *system_arch(struct system *system)
{
	return arch_find(system->kernel.machine);
}

const struct call_handlers *system_handlers(struct system *system)
{
	const struct arch *arch = system_arch(system);

	for (size_t i = 0; arch && arch->handlers[i]; i++) {
		autofree char *name = xasprintf("%sread", arch->handlers[i]->prefix);

		if (kernel_symbols_find(system_symbols(system), NULL, name))
			return arch->handlers[i];
	}
	return NULL;
}

static const char *find_kept_register(struct system *system, enum kept_pointer pointer)
{
	const struct arch *arch = system_arch(system);

	if (!system_handlers(system) || !system->ops->is_kept_in)
		return NULL;
	for (const char *const *name = arch->preserved_registers; *name; name++)
		if (system->ops->is_kept_in(system, pointer, *name))
			return *name;
	return NULL;
}

const char *system_kept_register(struct system *system, enum kept_pointer pointer)
{
	struct kept_register *kept = &system->kernel.kept_registers[pointer];

	if (!kept->is_known)
		*kept = (struct kept_register){ true, find_kept_register(system, pointer) };
	return kept->name;
}

struct kernel_types *system_types(struct system *system)
{
	if (!system->kernel.types)
		system->kernel.types = system->ops->open_types(system);
	return system->kernel.types;
}

struct kernel_symbols *system_symbols(struct system *system)
{
	if (!system->kernel.symbols)
		system->kernel.symbols = system->ops->open_symbols(system);
	return system->kernel.symbols;
}

struct kernel_memory *system_memory(struct system *system, struct diag *diag)
{
	if (!system->memory)
		system->memory = system->ops->open_memory(system, diag);
	return system->memory;
}
