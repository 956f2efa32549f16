#include "backend-tracefs/kernel/system.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "backend-tracefs/kernel/system_names.h"
#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/live_catalog.h"

void system_init(struct system *system, const struct options *options, struct recording *recording)
{
	*system = (struct system){
		.options = options,
		.recording = recording,

		.names = system_names,
		.catalog = recording ? recording->catalog : NULL,
	};
}

void system_free(struct system *system)
{
	kernel_memory_close(system->memory);
	kernel_symbols_free(system->symbols);
	kernel_types_free(system->types);
	arena_free(&system->arena);
	strbuf_free(&system->readme);
	diag_clear(&system->unreadable_event);
	if (system->recording) {
		system->recording->close(system->recording);
	} else if (system->catalog) {
		live_catalog_free(system->catalog);
		tracing_close(&system->tracefs);
	}
}

struct catalog *system_catalog(struct system *system, struct diag *diag)
{
	if (!system->catalog && (system->tracefs = tracing_open(diag)))
		system->catalog = live_catalog_create(system->tracefs);
	return system->catalog;
}

const struct event_format *system_event(struct system *system, const char *group, const char *name)
{
	DIAG(ignored);
	struct catalog *catalog = system_catalog(system, &ignored);
	const struct event_format *event =
		catalog ? catalog->find(catalog, group, name, &system->unreadable_event) : NULL;
	struct recording *recording = system->recording;

	return event && (!recording || recording->holds(recording, event)) ? event : NULL;
}

const struct arch *system_arch(struct system *system)
{
	struct utsname kernel;

	if (system->recording)
		return arch_find(system->machine ? system->machine : system->catalog->machine);
	uname(&kernel);
	return arch_find(kernel.machine);
}

struct kernel_types *system_types(struct system *system)
{
	const char *absence = NULL;

	if (system->recording)
		absence = "the recording holds no kernel types (--record saves those that a script "
			  "uses)";
	else if (system->options->without & FEATURE_BTF)
		absence = "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)";
	if (!system->types)
		system->types = kernel_types_create(absence);
	return system->types;
}

static FILE *open_kallsyms(const struct recording *recording)
{
	if (!recording)
		return fopen("/proc/kallsyms", "re");
	if (!recording->kallsyms_size)
		return NULL;
	return fmemopen((char *)recording->kallsyms, recording->kallsyms_size, "r");
}

struct kernel_symbols *system_symbols(struct system *system)
{
	if (!system->symbols)
		system->symbols = kernel_symbols_create(open_kallsyms(system->recording));
	return system->symbols;
}

struct kernel_memory *system_memory(struct system *system, struct diag *diag)
{
	if (system->recording)
		diag_fail(diag, "the recording holds no kernel memory (--record saves what a "
				"script reads)");
	else if (!system->memory)
		system->memory = kernel_memory_open(diag);
	return system->memory;
}
