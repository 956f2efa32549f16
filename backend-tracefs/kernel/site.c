#include "backend-tracefs/kernel/site.h"

struct site site_resolve(struct system *system, struct site site)
{
	if (site.kind == SITE_TRACEPOINT)
		site.name = system_event(system, site.system, site.name) ? site.name : NULL;
	else
		site.name = system_has(system, FEATURE_KPROBE) &&
					    !system_refuses_kprobe(system, site.function)
				    ? system_function(system, site.function)->name
				    : NULL;
	return site;
}

const char *site_title(struct system *system, struct site site)
{
	if (site.kind == SITE_TRACEPOINT)
		return arena_printf(&system->arena, "the event %s:%s", site.system, site.name);
	return arena_printf(&system->arena, "a probe on %s()",
			    function_names[site.function].forms[0].name);
}

static const char *event_absence(struct system *system, struct site site)
{
	if (system->record_command)
		return arena_printf(&system->arena,
				    "the %s lacks its event; record it with '%s %s:%s'",
				    system->noun, system->record_command, site.system, site.name);
	return arena_printf(&system->arena, "the %s lacks %s", system->noun,
			    site_title(system, site));
}

static const char *function_obstacle(struct system *system, struct site site, bool reads_arguments)
{
	const char *lack = system_lacks(system, FEATURE_KPROBE);
	const struct function_found *found = lack ? NULL : system_function(system, site.function);

	if (!found || !found->name)
		return arena_printf(&system->arena, "it needs %s, but %s", site_title(system, site),
				    found ? found->misfit ?: "the kernel has no such function"
					  : lack);

	const char *name = function_names[site.function].forms[found->form].name;

	if (system_refuses_kprobe(system, site.function))
		return arena_printf(
			&system->arena,
			"it needs a probe on %s(), which the kernel does not allow: the "
			"function is blacklisted, was built without ftrace, or shares its name",
			name);
	if (found->copy_count > 1)
		return arena_printf(
			&system->arena,
			"it needs a probe on %s(), which the compiler has replaced with %d copies",
			name, found->copy_count);
	if (found->copy_count && reads_arguments)
		return arena_printf(&system->arena,
				    "it needs the arguments of %s(), which the compiler may have "
				    "moved in making %s",
				    name, found->name);
	return NULL;
}

const char *site_obstacle(struct system *system, struct site site, bool reads_arguments)
{
	if (site.kind != SITE_TRACEPOINT)
		return function_obstacle(system, site, reads_arguments);
	return site_resolve(system, site).name ? NULL : event_absence(system, site);
}

/* The kernel goes by the name of the type. */
static bool is_text_pointer(const struct event_field *field)
{
	return field && field->storage == FIELD_SCALAR &&
	       (!strcmp(field->c_type, "char *") || !strcmp(field->c_type, "const char *"));
}

const char *site_field_obstacle(struct system *system, struct site site, const char *field)
{
	const struct event_format *event = system_event(system, site.system, site.name);

	return system_lacks(system, event && is_text_pointer(event_field_find(event, field))
					    ? FEATURE_EPROBE_POINTERS
					    : FEATURE_EPROBE);
}
