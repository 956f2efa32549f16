/* matching.c - find the probes that a description names. */
#include "dcore/check/checker.h"
#include "dcore/syntax/bpftrace.h"

const char *probe_title(struct checker *checker, const struct probe *probe)
{
	return arena_printf(checker->arena, "%s:%s:%s:%s", probe->provider, probe->module,
			    probe->function, probe->name);
}

int match_parts(const struct compile_request *request, const struct probe_description *parts,
		probe_list *matches, struct diag *diag)
{
	int outcome = 0;

	for (size_t i = 0; i < request->provider_count && outcome >= 0; i++)
		outcome = request->providers[i]->match(request->providers[i], parts, matches, diag)
				  ?: outcome;
	return outcome;
}

bool has_probe(struct checker *checker, const struct probe_description *parts)
{
	probe_list matches = { 0 };
	bool has = false;
	DIAG(ignored);

	match_parts(checker->request, parts, &matches, &ignored);
	vec_each(probe, &matches)
		has |= (*probe)->id != PROBE_DEFERRED;
	vec_free(&matches);
	return has;
}

/* Stops at the first provider that has it, since asking the others may need the kernel. */
static int match_id(struct checker *checker, const struct ast_description *description,
		    probe_list *matches)
{
	const struct compile_request *request = checker->request;
	size_t before = matches->count;
	probe_list all = { 0 };
	int status = 0;

	for (size_t i = 0; i < request->provider_count && !status && matches->count == before;
	     i++) {
		struct provider *provider = request->providers[i];

		all.count = 0;
		status = provider->match(provider, &description->parts, &all, checker->diag);
		vec_each(probe, &all)
			if ((*probe)->id == description->id)
				vec_push(matches, *probe);
	}
	vec_free(&all);
	return status;
}

static const char **part_of(struct probe_description *parts, enum description_part part)
{
	return (const char **[]){ &parts->provider, &parts->module, &parts->function,
				  &parts->name }[part];
}

/* Whether the description would match, were this part spelled a little differently. */
static bool suggest_part(struct checker *checker, struct probe_description parts,
			 enum description_part part)
{
	struct nearest nearest = { .word = *part_of(&parts, part) };
	probe_list candidates = { 0 };
	DIAG(ignored);

	if (!*nearest.word)
		return false;
	*part_of(&parts, part) = "";
	match_parts(checker->request, &parts, &candidates, &ignored);
	vec_each(each, &candidates) {
		const struct probe *probe = *each;

		nearest_offer(&nearest, (const char *[]){ probe->provider, probe->module,
							  probe->function, probe->name }[part]);
	}
	vec_free(&candidates);
	if (!nearest.best)
		return false;
	*part_of(&parts, part) = nearest.best;
	diag_note(checker->diag, NO_LOC, "did you mean %s:%s:%s:%s?", parts.provider, parts.module,
		  parts.function, parts.name);
	return true;
}

int match_description(struct checker *checker, const struct ast_description *description,
		      probe_list *matches)
{
	const struct probe_description *parts = &description->parts;
	size_t before = matches->count;
	int outcome = description->id
			      ? match_id(checker, description, matches)
			      : match_parts(checker->request, parts, matches, checker->diag);

	if (outcome < 0 || prefer_raw_probes(checker, description, matches, before) < 0)
		return -1;
	if (matches->count > before || outcome == MATCH_NEEDS_NO_PROBE ||
	    checker->program->options->zdefs)
		return 0;
	if (description->id)
		return diag_error(checker->diag, parts->loc, "D_PDESC_ZERO", "there is no probe %s",
				  description->text);
	diag_error(checker->diag, parts->loc, "D_PDESC_ZERO",
		   "probe description %s:%s:%s:%s does not match any probes", parts->provider,
		   parts->module, parts->function, parts->name);
	return MATCHED_NOTHING;
}

void suggest_description(struct checker *checker, const struct ast_description *description)
{
	static const enum description_part likeliest[] = { PART_NAME, PART_FUNCTION, PART_PROVIDER,
							   PART_MODULE };

	if (note_d_spelling(checker->diag, BPFTRACE_PROBE, description->text))
		return;
	for (size_t i = 0; i < COUNT_OF(likeliest); i++)
		if (suggest_part(checker, description->parts, likeliest[i]))
			break;
}
