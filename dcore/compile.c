#include "dcore/compile.h"

#include <string.h>

#include "dcore/check/checker.h"
#include "dcore/library/library.h"

static bool is_foreign_typedef(struct syntax *syntax, const char *name)
{
	struct checker *checker = CONTAINER_OF(syntax, struct checker, syntax);

	return !is_builtin_variable(name) && !strstr(name, "``") &&
	       find_foreign_type(checker, NAMESPACE_TYPEDEF, name, NO_LOC);
}

static void checker_init(struct checker *checker, const struct compile_request *request,
			 struct program *program, struct diag *diag)
{
	*checker = (struct checker){
		.syntax = { .arena = &program->arena,
			    .diag = diag,
			    .options = request->options,
			    .arguments = request->arguments,
			    .argument_count = request->argument_count,
			    .target = request->target,
			    .word_size = program->word_size,
			    .ids = request->ids ? *request->ids : process_ids_now(),
			    .names = TABLE_OF(bool) },
		.request = request,
		.program = program,
		.arena = &program->arena,
		.diag = diag,
		.scope = &checker->script,
		.spelled_types = TABLE_OF(const struct type *),
		.shells = TABLE_OF(struct symbol *),
		.counters = TABLE_OF(bool),
		.pointer_origins = TABLE_OF(unsigned),
		.aggregations = TABLE_OF(struct aggregation_entry),
		.enabled_probes = TABLE_OF(struct enabled_probe *),
	};
	scope_init(&checker->library, NULL);
	scope_init(&checker->user_library, &checker->library);
	scope_init(&checker->script, &checker->user_library);
}

static void checker_free(struct checker *checker)
{
	table_free(&checker->syntax.names);
	scope_free(&checker->library);
	scope_free(&checker->user_library);
	scope_free(&checker->script);
	table_free(&checker->spelled_types);
	table_free(&checker->shells);
	table_free(&checker->counters);
	table_free(&checker->pointer_origins);
	table_free(&checker->aggregations);
	table_free(&checker->enabled_probes);
	vec_free(&checker->aggregates);
	vec_free(&checker->unfinished_actions);
}

static int read_library(struct checker *checker, struct scope *scope, const struct source *source)
{
	struct ast_unit unit = { 0 };

	if (parse_source(&checker->syntax, source, &unit) < 0)
		return -1;
	return declare_library(checker, scope, &unit);
}

static int read_libraries(struct checker *checker)
{
	const struct compile_request *request = checker->request;
	struct source source;

	for (const char *cursor = NULL; library_next(&cursor, &source);)
		if (read_library(checker, &checker->library, &source) < 0)
			return -1;
	for (const char *const *name = request->processor_files; name && *name; name++)
		if (library_find_for_processor(*name, &source) &&
		    read_library(checker, &checker->library, &source) < 0)
			return -1;
	checker->syntax.is_foreign_type = is_foreign_typedef;
	for (size_t i = 0; i < request->source_count; i++)
		if (request->sources[i].role == SOURCE_LIBRARY &&
		    read_library(checker, &checker->user_library, &request->sources[i]) < 0)
			return -1;
	return 0;
}

/* Waits until the text is read, since a pragma anywhere can set the size of a string. */
static int declare_scripts(struct checker *checker, const struct ast_unit *units)
{
	struct type *string = arena_new(checker->arena, struct type);

	*string = (struct type){ .kind = TYPE_STRING,
				 .name = "string",
				 .size = checker->request->options->strsize,
				 .alignment = 1 };
	checker->string_type = string;
	for (size_t i = 0; i < checker->request->source_count; i++)
		if (declare_script(checker, &units[i]) < 0)
			return -1;
	return 0;
}

/* A bad declaration that stands before a syntax error is the one to report. */
static int report_first_error(struct checker *checker, const struct ast_unit *units)
{
	struct diag later = *checker->diag;

	*checker->diag = (struct diag){ 0 };
	if (declare_scripts(checker, units) < 0)
		diag_clear(&later);
	else
		*checker->diag = later;
	return -1;
}

/* A library's unit is left empty. */
static int parse_scripts(struct checker *checker, struct ast_unit *units)
{
	const struct compile_request *request = checker->request;

	for (size_t i = 0; i < request->source_count; i++)
		if (request->sources[i].role != SOURCE_LIBRARY &&
		    parse_source(&checker->syntax, &request->sources[i], &units[i]) < 0)
			return report_first_error(checker, units);
	if (request->warnings)
		options_add_caveats(request->options, request->warnings);

	size_t count = request->argument_count;

	if (count > 1 && !checker->syntax.used_last_argument && !request->options->argref)
		return diag_error(checker->diag, NO_LOC, "D_MACRO_UNUSED",
				  "extraneous argument '%s': the program does not use $%zu",
				  request->arguments[count - 1], count - 1);
	return 0;
}

static void preview(const struct compile_request *request, const struct ast_clause *clause)
{
	for (const struct ast_description *each = clause->descriptions; each; each = each->next)
		for (size_t i = 0; i < request->provider_count && !each->id; i++)
			if (request->providers[i]->preview)
				request->providers[i]->preview(request->providers[i], &each->parts);
}

/* As in DTrace, a clause sees every declaration, even one that comes after it. */
static int check_scripts(struct checker *checker, const struct ast_unit *units)
{
	const struct compile_request *request = checker->request;

	if (declare_scripts(checker, units) < 0)
		return -1;
	for (size_t i = 0; i < request->source_count; i++)
		for (const struct ast_clause *each = units[i].clauses; each; each = each->next) {
			preview(request, each);
			find_counters(checker, each->body);
		}
	for (size_t i = 0; i < request->source_count; i++)
		for (const struct ast_clause *each = units[i].clauses; each; each = each->next)
			look_for_raw_arguments(checker, each);
	for (size_t i = 0; i < request->source_count; i++)
		for (const struct ast_clause *each = units[i].clauses; each; each = each->next)
			if (enable_clause(checker, each, &request->sources[i]) < 0)
				return -1;
	if (request->lacks && request->lacks[FACT_TIMESTAMP] && restrict_to_durations(checker) < 0)
		return -1;
	return check_room_for_elements(checker) < 0 ? -1 : finish_aggregations(checker);
}

struct program *compile(const struct compile_request *request, struct diag *diag)
{
	struct program *program = xcalloc(1, sizeof(*program));
	struct ast_unit *units =
		arena_array(&program->arena, struct ast_unit, request->source_count);
	struct checker checker;

	program->options = request->options;
	program->word_size = request->word_size ?: sizeof(uint64_t);
	checker_init(&checker, request, program, diag);
	if (read_libraries(&checker) < 0 || parse_scripts(&checker, units) < 0 ||
	    check_scripts(&checker, units) < 0) {
		program_free(program);
		program = NULL;
	}
	checker_free(&checker);
	return program;
}
