/*
 * raw_arguments.c - tell whether a description with no provider means a tracepoint's event or the
 * tracepoint itself.
 *
 * In Oracle's DTrace it matches both sdt and rawtp, and scripts take the arguments of either. Here
 * it matches sdt, so that a clause fires once. But a program that takes a small field for a pointer
 * cannot mean sdt. Its clauses pass values to each other, so then all such descriptions mean rawtp.
 */
#include <string.h>

#include "dcore/check/node.h"

bool is_field_taken_for_pointer(struct checker *checker, const struct probe *probe, unsigned slot,
				const struct type *type)
{
	if (type->kind != TYPE_POINTER || !type_is_record(type->target) ||
	    strcmp(probe->provider, "sdt") != 0)
		return false;

	const struct signature *signature = probe_signature(checker, probe);
	const struct type *field =
		signature && slot < signature->count ? signature->arguments[slot].type : NULL;

	return field && field->kind == TYPE_INTEGER && field->size < checker->program->word_size;
}

static bool cast_needs_raw(struct checker *checker, const struct ast_description *description,
			   const struct ast *cast)
{
	const struct ast *name = cast->first;
	int slot = name->kind == AST_NAME && name->scope == SCOPE_GLOBAL ? argument_slot(name->text)
									 : -1;

	if (slot < 0 || cast->type->kind != AST_TYPE_POINTER)
		return false;

	probe_list probes = { 0 };
	const struct probe *probe =
		match_description(checker, description, &probes) == 0 && probes.count == 1
			? probes.items[0]
			: NULL;
	const struct type *type =
		probe && !strcmp(probe->provider, "sdt") ? resolve_type(checker, cast->type) : NULL;

	vec_free(&probes);
	return type && is_field_taken_for_pointer(checker, probe, slot, type);
}

/* An arm may be for other probes, or be ruled out, so it shows nothing. */
static bool needs_raw(struct checker *checker, const struct ast_description *description,
		      const struct ast *ast)
{
	if (!ast)
		return false;
	if (ast->kind == AST_CAST && cast_needs_raw(checker, description, ast))
		return true;
	for (const struct ast *each = ast->list; each; each = each->next)
		if (needs_raw(checker, description, each))
			return true;
	return needs_raw(checker, description, ast->first) ||
	       (ast->kind != AST_IF && ast->kind != AST_CHOICE &&
		needs_raw(checker, description, ast->second));
}

static bool could_be_raw(const struct ast_description *description)
{
	return !description->id && !*description->parts.provider && !*description->parts.function;
}

/* A replay already has the warnings of the run that it recorded. */
static void warn(struct strbuf *warnings, const struct ast_description *description)
{
	autofree char *line =
		xasprintf("tracepoints with no provider are rawtp's, since the clause on %s takes "
			  "an argument for a pointer\n",
			  description->text);

	if (warnings && !strstr(strbuf_text(warnings), line))
		strbuf_puts(warnings, line);
}

void look_for_raw_arguments(struct checker *checker, const struct ast_clause *clause)
{
	const struct ast_description *description = clause->descriptions;
	struct diag *diag = checker->diag;
	DIAG(ignored);

	if (checker->means_rawtp || description->next || !could_be_raw(description))
		return;
	checker->diag = &ignored;
	checker->means_rawtp = needs_raw(checker, description, clause->predicate) ||
			       needs_raw(checker, description, clause->body);
	checker->diag = diag;
	if (checker->means_rawtp)
		warn(checker->request->warnings, description);
}

int prefer_raw_probes(struct checker *checker, const struct ast_description *description,
		      probe_list *matches, size_t first)
{
	if (!checker->means_rawtp || !could_be_raw(description))
		return 0;
	for (size_t i = first; i < matches->count; i++) {
		const struct probe *event = matches->items[i];
		struct probe_description parts = { "rawtp", event->module, "", event->name,
						   description->parts.loc };
		size_t count = matches->count;

		if (strcmp(event->provider, "sdt") != 0)
			continue;
		if (match_parts(checker->request, &parts, matches, checker->diag) < 0)
			return -1;
		if (matches->count == count)
			return diag_error(
				checker->diag, parts.loc, "D_PDESC_ZERO",
				"there is no rawtp:%s::%s; for the event, write sdt:%s::%s",
				event->module, event->name, event->module, event->name);
		matches->items[i] = matches->items[count];
		matches->count = count;
	}
	return 0;
}
