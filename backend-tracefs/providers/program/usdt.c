/*
 * usdt.c - the probes that a program was built with: NAME123:::, and NAME*::: for every process.
 *
 * The second is one probe for each file, and not one for each process, so that it also fires in
 * processes that start later. With no provider named, the targets of -c and -p are searched.
 */
#include <ctype.h>

#include "backend-tracefs/providers/program/deferred.h"
#include "backend-tracefs/providers/program/usdt_site.h"
#include "dcore/base/text.h"

/* A compiler makes several of one probe when it copies the code. */
struct note_site {
	struct probe_note note;
	struct note_site *next;
};

struct usdt_probe {
	struct program_probe base;
	struct note_site *sites;
	struct signature signature;
};

static void add_site(struct arena *arena, struct usdt_probe *probe, const struct probe_note *note)
{
	struct note_site site = { *note, probe->sites };

	for (const struct note_site *known = probe->sites; known; known = known->next)
		if (known->note.address == note->address)
			return;
	if (!probe->sites)
		probe->signature = usdt_site_signature(arena, note);
	probe->sites = arena_copy(arena, &site, sizeof(site));
}

/* The function that holds the note, or NULL if the description does not match. */
static const char *matching_function(const struct probe_description *description,
				     const struct module *module, const struct probe_note *note)
{
	if (!probe_part_matches(description->provider, note->provider) ||
	    !probe_part_matches(description->name, note->name))
		return NULL;

	struct user_symbol *symbol = object_symbol_at(module->object, note->address);
	const char *function = symbol ? symbol_title(module->object, symbol) : "";

	return probe_part_matches(description->function, function) ? function : NULL;
}

static void match_note(struct program_provider *provider,
		       const struct probe_description *description, const struct module *module,
		       const struct probe_note *note, probe_list *matches)
{
	const char *function = matching_function(description, module, note);

	if (!function)
		return;

	struct usdt_probe *probe =
		program_probe(provider, module, 0, note->provider, function, note->name);

	add_site(&provider->arena, probe, note);
	vec_each(known, matches)
		if (*known == &probe->base.probe)
			return;
	vec_push(matches, &probe->base.probe);
}

/* From here on, a description's provider is without the pid. */
static void match_module(struct program_provider *provider,
			 const struct probe_description *description, const struct module *module,
			 probe_list *matches)
{
	probe_note_list notes = { 0 };
	probe_list found = { 0 };

	object_probe_notes(module->object, &notes);
	vec_each(note, &notes)
		match_note(provider, description, module, note, &found);
	vec_each(probe, &found)
		vec_push(matches, *probe);
	vec_free(&found);
	vec_free(&notes);
}

/* Returns how many match now, or -1. */
static ssize_t match_process(struct program_provider *provider,
			     const struct probe_description *description, int64_t pid,
			     probe_list *matches, struct diag *diag)
{
	const module_list *modules = modules_of(provider, pid, description->loc, diag);
	size_t before = matches->count;

	if (!modules)
		return -1;
	vec_each(module, modules)
		if (module_matches(description->module, module))
			match_module(provider, description, module, matches);
	return matches->count - before;
}

/* A reading of "h264123" as a provider's name and a pid. */
struct name_and_pid {
	size_t name_length;
	int64_t pid;
};

typedef VEC(struct name_and_pid) reading_list;

static bool is_target(const struct provider_context *context, int64_t pid)
{
	for (size_t i = 0; i < context->target_count; i++)
		if (context->targets[i].pid == pid)
			return true;
	return false;
}

/* A name can end in digits too. The longest pid comes first, and a target's rules out the rest. */
static void list_readings(const struct provider_context *context, const char *text,
			  reading_list *readings)
{
	const char *digits = text + strlen(text);

	while (digits > text + 1 && isdigit((unsigned char)digits[-1]))
		digits--;
	for (; *digits; digits++) {
		struct name_and_pid reading = { digits - text, strtoll(digits, NULL, 10) };

		if (*digits == '0')
			continue;
		if (is_target(context, reading.pid)) {
			readings->count = 0;
			vec_push(readings, reading);
			return;
		}
		vec_push(readings, reading);
	}
}

/* The first reading that matches is the one. If none does yet, any live process may be meant. */
static int match_numbered(struct program_provider *provider, struct probe_description description,
			  probe_list *matches, struct diag *diag)
{
	const char *text = description.provider;
	reading_list readings = { 0 }, meant = { 0 };
	DIAG(failure);

	list_readings(provider->context, text, &readings);
	vec_each(reading, &readings) {
		autofree char *name = xstrndup(text, reading->name_length);
		DIAG(ignored);

		description.provider = name;

		ssize_t count = match_process(provider, &description, reading->pid, matches,
					      diag_failed(&failure) ? &ignored : &failure);

		if (count > 0)
			meant.count = 0;
		if (count >= 0)
			vec_push(&meant, *reading);
		if (count > 0)
			break;
	}
	vec_each(reading, &meant) {
		autofree char *name = xstrndup(text, reading->name_length);

		description.provider = name;
		defer_description(provider, &description, reading->pid, matches);
	}

	bool has_failed = !meant.count && diag_failed(&failure);

	vec_free(&meant);
	vec_free(&readings);
	return has_failed ? diag_forward(diag, &failure) : 0;
}

/* A pattern such as sys* may be meant for other providers, so it cannot fail, or wait, then. */
static int match_everywhere(struct program_provider *provider,
			    const struct probe_description *description, probe_list *matches,
			    struct diag *diag)
{
	struct system *system = provider->context->system;
	bool is_others = matches_kernel_probe(description, matches);
	DIAG(failure);
	bool has_searched =
		match_process(provider, description, EVERY_PROCESS, matches, &failure) >= 0;

	if (is_others || system_lacks(system, FEATURE_CONTROL))
		return 0;
	if (has_searched)
		defer_description(provider, description, EVERY_PROCESS, matches);
	else if (system->options->zdefs)
		provider_warn_of(provider->context, &failure);
	else
		return diag_forward(diag, &failure);
	return 0;
}

static bool will_match(struct program_provider *provider,
		       const struct probe_description *description, const struct target *target)
{
	const module_list *modules = modules_foreseen(provider, target);
	bool is_found = false;

	if (!modules)
		return false;
	vec_each(module, modules) {
		probe_note_list notes = { 0 };

		if (module_matches(description->module, module))
			object_probe_notes(module->object, &notes);
		vec_each(note, &notes)
			is_found |= matching_function(description, module, note) != NULL;
		vec_free(&notes);
	}
	return is_found;
}

/*
 * To search a command is to run its loader untraced, which "open:entry" must not cause. So where
 * the kernel has a match, a target is searched only if it will have one too.
 */
static void match_targets(struct program_provider *provider,
			  const struct probe_description *description, probe_list *matches)
{
	struct provider_context *context = provider->context;
	bool is_others = matches_kernel_probe(description, matches);

	for (size_t i = 0; i < context->target_count; i++) {
		const struct target *target = &context->targets[i];
		DIAG(failure);

		if (is_others && !will_match(provider, description, target))
			continue;
		if (match_process(provider, description, target->pid, matches, &failure) < 0)
			provider_warn_of(context, &failure);
		else if (!is_others)
			defer_description(provider, description, target->pid, matches);
	}
}

static int match(struct provider *base, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct program_provider *provider = program_provider_of(base);
	const char *text = description->provider;

	if (provider_pid(text, "pid") >= 0 || text_starts_with(text, "plockstat"))
		return 0;
	if (names_any_provider(description))
		match_targets(provider, description, matches);
	if (*text && isdigit((unsigned char)text[strlen(text) - 1]))
		return match_numbered(provider, *description, matches, diag);
	if (!probe_part_matches_all(text) && text_ends_with(text, "*"))
		return match_everywhere(provider, description, matches, diag);
	return 0;
}

static const struct usdt_probe *usdt_probe_of(const struct probe *probe)
{
	return CONTAINER_OF(probe, struct usdt_probe, base.probe);
}

static const struct signature *signature(UNUSED struct provider *provider,
					 const struct probe *probe, UNUSED struct diag *diag)
{
	return &usdt_probe_of(probe)->signature;
}

static void bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
		 struct diag *diag)
{
	struct binding binding;

	for (const struct note_site *site = usdt_probe_of(probe->probe)->sites;
	     site && usdt_site_bind(plan, probe, &site->note, &binding, diag) == 0;
	     site = site->next)
		vec_push(bindings, binding);
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++)
		for (const struct note_site *site = usdt_probe_of(probes[i]->probe)->sites; site;
		     site = site->next)
			if (usdt_site_plan(plan, probes[i], &site->note, diag) < 0)
				return -1;
	return 0;
}

#define WORD(number)                                     \
	{                                                \
		.slot = (number), .type_name = "int64_t" \
	}

struct kernel_provider *usdt_provider_create(struct provider_context *context)
{
	static const struct probe_argument words[MOST_NOTE_ARGUMENTS] = {
		WORD(0), WORD(1), WORD(2),  WORD(3),  WORD(4),	WORD(5),  WORD(6),  WORD(7),
		WORD(8), WORD(9), WORD(10), WORD(11), WORD(12), WORD(13), WORD(14), WORD(15),
	};
	static const struct signature unknown = { words, .count = COUNT_OF(words) };
	static const struct program_kind kind = {
		{ { .match = match, .signature = signature },
		  .plan = plan_probes,
		  .plan_bindings = bind },
		sizeof(struct usdt_probe),
		match_module,
		&unknown,
	};

	return program_provider_create(context, &kind);
}
