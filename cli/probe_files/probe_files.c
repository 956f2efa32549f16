#include "cli/probe_files/probe_files.h"

#include <string.h>

#include "cli/input/sources.h"
#include "cli/probe_files/header.h"
#include "cli/probe_files/object.h"
#include "cli/probe_files/object_model.h"
#include "dcore/base/text.h"
#include "dcore/syntax/parse.h"

enum {
	MOST_ARGUMENTS = 16
};

static int check_probe(const struct ast_probe *probe, struct table *macros, struct diag *diag)
{
	autofree char *macro = probe_macro_name(probe);
	bool is_new;

	table_insert(macros, macro, strlen(macro), &is_new);
	if (!is_new)
		return diag_error(diag, probe->loc, "D_PROV_PRDUP",
				  "another probe is also called %s", macro);
	if (probe_argument_count(probe) > MOST_ARGUMENTS)
		return diag_error(diag, probe->loc, "D_PROV_PRARGLEN",
				  "a probe can have at most %d arguments", MOST_ARGUMENTS);
	return 0;
}

/* The types are the program's own, so they are parsed and not looked up. */
static int read_probes(struct arguments *arguments, probe_declaration_list *probes,
		       struct diag *diag)
{
	struct syntax syntax = { &arguments->arena, diag, &arguments->options,
				 .has_hash_comments = true, .names = TABLE_OF(bool) };
	struct table macros = TABLE_OF(char);
	source_list sources = { 0 };

	sources_load(arguments, &sources, diag);
	vec_each(source, &sources) {
		struct ast_unit unit = { 0 };

		if (diag_failed(diag) || parse_source(&syntax, source, &unit) < 0)
			break;
		for (const struct ast_probe *probe = unit.probes; probe; probe = probe->next)
			if (check_probe(probe, &macros, diag) == 0)
				vec_push(probes, probe);
	}
	table_free(&macros);
	table_free(&syntax.names);
	vec_free(&sources);
	if (!probes->count && !diag_failed(diag))
		diag_fail(diag,
			  "%s declares no probes: write 'provider NAME { probe NAME(TYPES); };'",
			  arguments->programs.items[0].text);
	return diag_failed(diag) ? -1 : 0;
}

/* probes.h or probes.o, in the current folder, for any/probes.d. */
static const char *output_path(struct arguments *arguments, struct diag *diag)
{
	const char *name = basename(arguments->programs.items[0].text);

	if (arguments->output)
		return arguments->output;
	if (text_ends_with(name, ".d"))
		return arena_printf(&arguments->arena, "%.*s%c", (int)strlen(name) - 1, name,
				    arguments->builds == 'h' ? 'h' : 'o');
	diag_fail(diag, "%s does not end in .d, so name the output with -o", name);
	return NULL;
}

static int write_object(const struct arguments *arguments, const char *path, struct diag *diag)
{
	GElf_Ehdr model;

	if (find_object_model(arguments->macros.items + 1, arguments->macros.count - 1,
			      arguments->builds_32_bits, &model, diag) < 0)
		return -1;
	return write_probe_object(path, &model, diag);
}

int write_probe_file(struct arguments *arguments, struct diag *diag)
{
	probe_declaration_list probes = { 0 };
	const char *path =
		read_probes(arguments, &probes, diag) == 0 ? output_path(arguments, diag) : NULL;
	int result = -1;

	if (path)
		result = arguments->builds == 'h' ? write_probe_header(path, &probes, diag)
						  : write_object(arguments, path, diag);
	vec_free(&probes);
	return result;
}
