/*
 * usdt.c - the probes that a program was built with: NAME123:::, and NAME*::: for every process.
 *
 * The second is one probe for each file, and not one for each process, so that it also fires in
 * processes that start later.
 */
#include <ctype.h>

#include "backend-tracefs/providers/program/programs.h"
#include "backend-tracefs/user/notes.h"
#include "backend-tracefs/user/operand.h"
#include "dcore/base/text.h"

enum {
	MOST_ARGUMENTS = 16
};

/* A compiler makes several of one probe when it copies the code. */
struct spot {
	struct probe_note note;
	struct spot *next;
};

struct usdt_probe {
	struct program_probe base;
	struct spot *spots;
	struct signature signature;
};

struct note_argument {
	unsigned size;
	bool is_signed;
	const char *operand;
};

/* "-4@%eax 8f@8(%rbx)". The oldest notes give no sizes. */
static size_t parse_arguments(struct arena *arena, const char *text,
			      struct note_argument arguments[MOST_ARGUMENTS])
{
	char *rest = arena_strdup(arena, text), *word;
	size_t count = 0;

	while (count < MOST_ARGUMENTS && (word = strtok_r(rest, " ", &rest))) {
		char *end;
		long size = strtol(word, &end, 10);

		end += *end == 'f';
		arguments[count++] =
			*end == '@' ? (struct note_argument){ size < 0 ? -(unsigned)size
								       : (unsigned)size,
							      size < 0, end + 1 }
				    : (struct note_argument){ sizeof(int64_t), true, word };
	}
	return count;
}

static bool has_integer_size(const struct note_argument *argument)
{
	return argument->size <= sizeof(int64_t) && __builtin_popcount(argument->size) == 1;
}

static struct signature make_signature(struct arena *arena, const char *text)
{
	struct note_argument parsed[MOST_ARGUMENTS];
	size_t count = parse_arguments(arena, text, parsed);
	struct probe_argument *arguments = arena_array(arena, struct probe_argument, count);

	for (size_t i = 0; i < count; i++)
		arguments[i] = (struct probe_argument){
			.slot = i,
			.type_name = arena_printf(
				arena, "%sint%u_t", parsed[i].is_signed ? "" : "u",
				has_integer_size(&parsed[i]) ? 8 * parsed[i].size : 64),
		};
	return (struct signature){ arguments, .count = count };
}

static void add_spot(struct arena *arena, struct usdt_probe *probe, const struct probe_note *note)
{
	struct spot spot = { *note, probe->spots };

	for (const struct spot *known = probe->spots; known; known = known->next)
		if (known->note.address == note->address)
			return;
	if (!probe->spots)
		probe->signature = make_signature(arena, note->arguments);
	probe->spots = arena_copy(arena, &spot, sizeof(spot));
}

struct search {
	struct program_provider *provider;
	const struct probe_description *description;
	const char *name; /* the pattern for the provider, without the pid */
	probe_list *matches;
	size_t first_match;
};

static void add_match(const struct search *search, const struct probe *probe)
{
	for (size_t i = search->first_match; i < search->matches->count; i++)
		if (search->matches->items[i] == probe)
			return;
	vec_push(search->matches, probe);
}

static void match_note(const struct search *search, const struct module *module,
		       const struct probe_note *note)
{
	if (!probe_part_matches(search->name, note->provider) ||
	    !probe_part_matches(search->description->name, note->name))
		return;

	struct user_symbol *symbol = object_symbol_at(module->object, note->address);
	const char *function = symbol ? symbol_title(module->object, symbol) : "";

	if (!probe_part_matches(search->description->function, function))
		return;

	struct usdt_probe *probe =
		program_probe(search->provider, module, 0, note->provider, function, note->name);

	add_spot(&search->provider->arena, probe, note);
	add_match(search, &probe->base.probe);
}

static int match_process(const struct search *search, int64_t pid, struct diag *diag)
{
	const module_list *modules =
		modules_of(search->provider, pid, search->description->loc, diag);
	probe_note_list notes = { 0 };

	if (!modules)
		return -1;
	vec_each(module, modules) {
		notes.count = 0;
		if (module_matches(search->description->module, module))
			object_probe_notes(module->object, &notes);
		vec_each(note, &notes)
			match_note(search, module, note);
	}
	vec_free(&notes);
	return 0;
}

/* A name can end in digits too, so each way to split "h264123" is tried, the longest pid first. */
static int match_numbered(struct search *search, struct diag *diag)
{
	const char *text = search->description->provider, *digits = text + strlen(text);
	bool found_process = false;
	DIAG(failure);

	while (digits > text + 1 && isdigit((unsigned char)digits[-1]))
		digits--;
	for (; *digits && search->matches->count == search->first_match; digits++) {
		autofree char *name = xstrndup(text, digits - text);
		DIAG(ignored);

		search->name = name;
		if (*digits != '0')
			found_process |=
				!match_process(search, strtoll(digits, NULL, 10),
					       diag_failed(&failure) ? &ignored : &failure);
	}
	search->name = NULL;
	return !found_process && diag_failed(&failure) ? diag_forward(diag, &failure) : 0;
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	const char *text = description->provider;
	struct search search = { program_provider_of(provider), description, text, matches,
				 matches->count };
	bool is_numbered = *text && isdigit((unsigned char)text[strlen(text) - 1]);
	DIAG(ignored);

	if (provider_pid(text, "pid") >= 0 || text_starts_with(text, "plockstat"))
		return 0;
	/* A pattern such as sys* may be meant for other providers, so it cannot fail here. */
	if (strlen(text) > 1 && text_ends_with(text, "*"))
		match_process(&search, EVERY_PROCESS, &ignored);
	else if (!is_numbered)
		return 0;
	else if (match_numbered(&search, diag) < 0)
		return -1;
	warn_if_unmatched(search.provider, description, matches->count - search.first_match);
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

static int bind_arguments(struct plan *plan, const struct enabled_probe *probe,
			  const struct probe_note *note, struct binding *binding, struct diag *diag)
{
	struct note_argument arguments[MOST_ARGUMENTS];
	size_t count = parse_arguments(&plan->arena, note->arguments, arguments);
	struct object *object = usdt_probe_of(probe->probe)->base.module.object;

	for (size_t i = 0; i < count; i++) {
		const struct note_argument *argument = &arguments[i];
		STRBUF(fetch);

		if (has_integer_size(argument) &&
		    operand_fetch(&fetch, argument->operand, object, note->address)) {
			binding->sources[i] =
				arena_printf(&plan->arena, "%s:%s", strbuf_text(&fetch),
					     fetch_type(argument->size, argument->is_signed));
		} else if (probe_slots(plan, probe) >> i & 1) {
			STRBUF(operand);

			text_escape(&operand, argument->operand, strlen(argument->operand));
			return diag_error(
				diag, probe_loc(probe), NULL,
				"arg%zu of this probe is in %s, where the kernel cannot fetch it: "
				"build the program with a header from 'dtracefs -h', or with "
				"-DSTAP_SDT_ARG_CONSTRAINT=nr",
				i, strbuf_text(&operand));
		}
	}
	return 0;
}

static int plan_spot(struct plan *plan, const struct enabled_probe *probe,
		     const struct probe_note *note, struct diag *diag)
{
	const struct module *module = &usdt_probe_of(probe->probe)->base.module;
	struct tap *tap = plan_program_tap(plan, module, note->address, note->semaphore,
					   probe_loc(probe), diag);

	if (!tap)
		return -1;

	struct binding binding = { .site = tap->site };

	return bind_arguments(plan, probe, note, &binding, diag) < 0
		       ? -1
		       : plan_binding(plan, probe, &binding, diag);
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (size_t i = 0; i < count; i++)
		for (const struct spot *spot = usdt_probe_of(probes[i]->probe)->spots; spot;
		     spot = spot->next)
			if (plan_spot(plan, probes[i], &spot->note, diag) < 0)
				return -1;
	return 0;
}

struct kernel_provider *usdt_provider_create(struct provider_context *context)
{
	struct kernel_provider hooks = { { .match = match, .signature = signature },
					 .plan = plan_probes };

	return program_provider_create(context, hooks, sizeof(struct usdt_probe));
}
