/*
 * trial.c - a refusal names only the first thing that is missing. So a program is tried again with
 * that probe excused, until all the events that it lacks are known. Then it is planned once with a
 * stand-in for those probes, lest recording them be advised in vain.
 */
#include "cli/info/trial.h"

#include "backend-tracefs/engine/replay.h"
#include "backend-tracefs/record/player.h"
#include "cli/input/sources.h"
#include "cli/tools/command.h"
#include "cli/tools/setting.h"
#include "cli/tools/tool.h"
#include "dcore/base/text.h"

enum {
	MOST_NAMED_PROBES = 8
};

/* A description that did not match for lack of events. */
struct miss {
	const char *title, *events;
	const char *place; /* as an error there begins */
	bool is_excused;
};

struct trial {
	const struct opened_file *file;
	struct arena arena;
	struct provider provider;
	struct probe stand_in;
	bool uses_stand_in;
	VEC(struct miss) misses;

	/* Of the attempt that is under way. */
	struct compile_request real;
	struct provider_context *context;
	const struct diag *diag;
	bool has_compiled;
	struct strbuf *probes; /* gets the names of those that are enabled; or NULL */
};

static void stay_open(UNUSED struct recording *recording)
{
}

struct driver *trial_driver_create(const struct opened_file *file, const struct options *options,
				   struct diag *diag)
{
	struct recording *recording = file->recording;
	void (*close)(struct recording *) = recording->close;
	struct driver *driver = replay_driver_create(options, recording, file->arch);

	/* If the player fails, it frees the driver. */
	recording->close = stay_open;
	if (recording->additions)
		driver = player_wrap(driver, recording, NULL, diag);
	recording->close = close;
	return driver;
}

void trial_driver_free(const struct opened_file *file, struct driver *driver)
{
	void (*close)(struct recording *) = file->recording->close;

	file->recording->close = stay_open;
	if (driver)
		driver->free(driver);
	file->recording->close = close;
}

int trial_plan(struct driver *driver, struct plan *plan, struct diag *diag)
{
	if (driver->begin_plan && driver->begin_plan(driver, plan, diag) < 0)
		return -1;
	return backend_plan(driver->backend, plan, diag);
}

static void preview(struct provider *provider, const struct probe_description *parts)
{
	const struct compile_request *real = &CONTAINER_OF(provider, struct trial, provider)->real;

	for (size_t i = 0; i < real->provider_count; i++)
		if (real->providers[i]->preview)
			real->providers[i]->preview(real->providers[i], parts);
}

static bool is_excused(const struct trial *trial, const char *title)
{
	vec_each(miss, &trial->misses)
		if (miss->is_excused && !strcmp(miss->title, title))
			return true;
	return false;
}

static int match(struct provider *provider, const struct probe_description *parts,
		 probe_list *matches, struct diag *diag)
{
	struct trial *trial = CONTAINER_OF(provider, struct trial, provider);
	const char *title = arena_printf(&trial->arena, "%s:%s:%s:%s", parts->provider,
					 parts->module, parts->function, parts->name);
	struct strbuf *events = &trial->context->missed_events;
	/* hasprobe() and spelling suggestions keep their errors to themselves. */
	bool is_for_clause = diag == trial->diag;
	size_t before = matches->count;
	int outcome = 0;

	if (is_for_clause && is_excused(trial, title)) {
		if (trial->uses_stand_in)
			vec_push(matches, &trial->stand_in);
		return MATCH_NEEDS_NO_PROBE;
	}
	strbuf_truncate(events, 0);
	for (size_t i = 0; i < trial->real.provider_count && outcome >= 0; i++)
		outcome = trial->real.providers[i]->match(trial->real.providers[i], parts, matches,
							  diag)
				  ?: outcome;
	if (is_for_clause && matches->count == before && events->length)
		vec_push(&trial->misses,
			 (struct miss){
				 title, arena_strdup(&trial->arena, strbuf_text(events)),
				 .place = arena_printf(&trial->arena, "%s:%d:%d: ", parts->loc.file,
						       parts->loc.line, parts->loc.column) });
	return outcome;
}

static void name_probes(struct strbuf *out, const struct program *program)
{
	if (program->probes.count > MOST_NAMED_PROBES ||
	    *program->probes.items[0]->probe->function ||
	    !strcmp(program->probes.items[0]->probe->provider, "sdt")) {
		strbuf_printf(out, "%zu probe%s", program->probes.count,
			      program->probes.count == 1 ? "" : "s");
		return;
	}
	vec_each(probe, &program->probes)
		strbuf_printf(out, "%s%s", out->length ? ", " : "", (*probe)->probe->name);
}

static int compile_and_plan(struct trial *trial, struct driver *driver, struct arguments *arguments,
			    const source_list *sources, struct diag *diag)
{
	const struct arch *arch = system_arch(driver->backend->system);
	struct provider *only = &trial->provider;
	struct compile_request request = { sources->items,
					   sources->count,
					   arguments->macros.items,
					   arguments->macros.count,
					   .options = &arguments->options,
					   .word_size = driver->backend->system->kernel.word_size,
					   .processor_files = arch ? arch->library : NULL };

	driver->offer(driver, &request);
	if (arguments_are_of_tool(arguments))
		tool_setting_apply(&request, driver->backend);
	/* A tool that needs a process is not to fail for want of one. */
	request.target = request.target ?: 1;
	trial->real = request;
	trial->context = &driver->backend->context;
	trial->diag = diag;
	request.providers = &only;
	request.provider_count = 1;

	struct program *program = compile(&request, diag);
	struct plan *plan = program ? plan_create(driver->backend->system, program) : NULL;
	int result = plan ? trial_plan(driver, plan, diag) : -1;

	trial->has_compiled = program;
	if (!result && trial->probes && program->probes.count)
		name_probes(trial->probes, program);
	plan_free(plan);
	if (program)
		program_free(program);
	return result;
}

static int attempt(struct trial *trial, struct arguments *arguments, const source_list *sources,
		   struct diag *diag)
{
	struct driver *driver = trial_driver_create(trial->file, &arguments->options, diag);
	int result = driver ? compile_and_plan(trial, driver, arguments, sources, diag) : -1;

	trial_driver_free(trial->file, driver);
	return result;
}

static bool excuse_failure(struct trial *trial, const struct diag *failure)
{
	vec_each(miss, &trial->misses)
		if (!is_excused(trial, miss->title) &&
		    text_starts_with(strbuf_text(&failure->text), miss->place))
			return miss->is_excused = true;
	return false;
}

/* A tracer's records come with the tracer. */
static char *flag_for(const char *event)
{
	bool is_tracer = text_starts_with(event, "ftrace:") && strcmp(event, "ftrace:print") != 0;

	return is_tracer ? xasprintf("-p %s", event + strlen("ftrace:"))
			 : xasprintf("-e %s", event);
}

static void advise_events(const struct trial *trial, struct strbuf *out)
{
	struct table given = TABLE_OF(char);

	vec_each(miss, &trial->misses) {
		char *rest = (char *)miss->events;

		for (const char *event; miss->is_excused && (event = strtok_r(rest, " ", &rest));) {
			autofree char *flag = flag_for(event);
			bool is_new;

			table_insert(&given, flag, strlen(flag), &is_new);
			if (is_new)
				strbuf_printf(out, "%s%s", out->length ? " " : "", flag);
		}
	}
	table_free(&given);
}

static bool is_missing_probe(const struct diag *failure)
{
	return failure->tag && !strcmp(failure->tag, "D_PDESC_ZERO");
}

/* Without its probes' arguments a program may fail to compile, which shows nothing. */
static bool needs_only_events(struct trial *trial, struct arguments *arguments,
			      const source_list *sources, struct diag *failure)
{
	do
		diag_clear(failure);
	while (attempt(trial, arguments, sources, failure) < 0 && excuse_failure(trial, failure));
	if (is_missing_probe(failure))
		return false;
	diag_clear(failure);
	trial->uses_stand_in = true;
	return attempt(trial, arguments, sources, failure) == 0 || !trial->has_compiled;
}

static void judge(const struct opened_file *file, struct arguments *arguments,
		  struct verdict *verdict)
{
	struct trial trial = { file, .provider = { .preview = preview, .match = match },
			       .probes = &verdict->text };
	source_list sources = { 0 };
	DIAG(failure);

	trial.stand_in = (struct probe){ FIRST_SDT_ID, &trial.provider, "", "", "", "" };
	verdict->answers = sources_load(arguments, &sources, &failure) == 0 &&
			   attempt(&trial, arguments, &sources, &failure) == 0;
	trial.probes = NULL;
	verdict->lacks_only_events = !verdict->answers && excuse_failure(&trial, &failure) &&
				     needs_only_events(&trial, arguments, &sources, &failure);
	if (verdict->lacks_only_events)
		advise_events(&trial, &verdict->text);
	else if (!verdict->answers)
		tool_give_reason(&failure, &verdict->text);
	vec_free(&sources);
	vec_free(&trial.misses);
	arena_free(&trial.arena);
}

void try_tool(const struct opened_file *file, const char *name, struct verdict *verdict)
{
	struct arguments arguments = { 0 };
	DIAG(failure);

	if (tool_command_sample(&arguments, name, file->path, &failure) == 0)
		judge(file, &arguments, verdict);
	else
		tool_give_reason(&failure, &verdict->text);
	arguments_free(&arguments);
}

void try_probes(const struct opened_file *file, const char *description, struct verdict *verdict)
{
	struct arguments arguments = { 0 };

	options_init(&arguments.options);
	vec_push(&arguments.programs, (struct program_argument){ 'n', .text = description });
	judge(file, &arguments, verdict);
	arguments_free(&arguments);
}
