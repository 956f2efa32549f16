#include "cli/incident/incident.h"

#include <sys/param.h>

#include "backend-tracefs/record/later_script.h"
#include "backend-tracefs/record/recorder.h"
#include "cli/input/sources.h"
#include "cli/tools/command.h"
#include "cli/tools/setting.h"
#include "cli/tools/toolkit.h"

struct chosen_tool {
	struct tool tool;
	const char *flags; /* the letters of those that it may be given */
	struct arguments arguments;
	struct later_script script;
};

struct incident {
	struct backend *backend;
	struct arena arena;
	VEC(struct chosen_tool *) tools;
	int64_t strsize;
};

static int compile_tool(struct chosen_tool *chosen, const struct compile_request *offered,
			const struct backend *backend, struct diag *diag)
{
	struct arguments *arguments = &chosen->arguments;
	struct compile_request request = *offered;
	source_list sources = { 0 };
	int result = -1;

	if (tool_command_leave_open(arguments, &chosen->tool, chosen->flags, diag) == 0 &&
	    sources_load(arguments, &sources, diag) == 0) {
		request.sources = sources.items;
		request.source_count = sources.count;
		request.arguments = arguments->macros.items;
		request.argument_count = arguments->macros.count;
		request.options = &arguments->options;
		request.target = 0;
		tool_setting_apply(&request, backend);
		result = later_script_compile(&chosen->script, &request, diag);
	}
	vec_free(&sources);
	return result;
}

static void forget_tool(struct chosen_tool *chosen)
{
	later_script_free(&chosen->script);
	arguments_free(&chosen->arguments);
	*chosen = (struct chosen_tool){ chosen->tool, .flags = chosen->flags };
}

static int plan_tools(struct chosen_tool *const *tools, size_t count, struct backend *backend,
		      int64_t *strsize, struct diag *diag)
{
	struct options options = *backend->system->options;
	struct program *program = xmalloc(sizeof(*program));

	*program = (struct program){ .options = &options,
				     .word_size = tools[0]->script.program->word_size };
	for (size_t i = 0; i < count; i++) {
		options.strsize = MAX(options.strsize, tools[i]->arguments.options.strsize);
		later_script_join(&tools[i]->script, program);
	}

	struct plan *plan = plan_create(backend->system, program);

	recorder_mark_plan(plan);

	int result = backend_plan(backend, plan, diag);

	if (!result)
		*strsize = MAX(*strsize, options.strsize);
	plan_free(plan);
	program_free(program);
	return result;
}

/* A backend makes only one plan. The system is shared, since it is slow to learn of the kernel. */
static int try_tools(struct incident *incident, struct chosen_tool *const *tools, size_t count,
		     struct diag *diag)
{
	struct system *system = incident->backend->system;
	struct driver *driver = driver_create(backend_create(system, fbt_provider_create));
	const struct arch *arch = system_arch(system);
	struct compile_request request = { .word_size = system->kernel.word_size,
					   .processor_files = arch ? arch->library : NULL };
	int result = 0;

	driver->offer(driver, &request);
	for (size_t i = 0; i < count && !result; i++)
		result = compile_tool(tools[i], &request, driver->backend, diag);
	if (!result)
		result = plan_tools(tools, count, driver->backend, &incident->strsize, diag);
	for (size_t i = 0; i < count; i++)
		forget_tool(tools[i]);
	driver->backend->system = NULL;
	driver->free(driver);
	return result;
}

static void warn(struct incident *incident, const char *name, const char *flags,
		 const struct diag *cause)
{
	STRBUF(reason);

	tool_give_reason(cause, &reason);
	provider_warn(&incident->backend->context, "left out %s%s%s: %s", name, *flags ? " -" : "",
		      flags, strbuf_text(&reason));
}

/* For a tool that works with none of them. */
static void choose_flags(struct incident *incident, struct chosen_tool *chosen, const char *wanted)
{
	STRBUF(failed);
	DIAG(first);

	for (; *wanted; wanted++) {
		const char *kept = chosen->flags;
		DIAG(cause);

		chosen->flags = arena_printf(&incident->arena, "%s%c", kept, *wanted);
		if (try_tools(incident, &chosen, 1, &cause) == 0)
			continue;
		chosen->flags = kept;
		strbuf_putc(&failed, *wanted);
		diag_forward(&first, &cause);
	}
	if (failed.length)
		warn(incident, chosen->tool.name, failed.bytes, &first);
}

static bool can_serve(struct incident *incident, struct chosen_tool *chosen)
{
	const char *wanted = chosen->flags;
	DIAG(with_flags);
	DIAG(without);

	if (try_tools(incident, &chosen, 1, &with_flags) < 0) {
		chosen->flags = "";
		if (try_tools(incident, &chosen, 1, &without) < 0) {
			warn(incident, chosen->tool.name, "", &without);
			return false;
		}
		choose_flags(incident, chosen, wanted);
	}
	return true;
}

/* Most kernels can serve them all, which one trial shows. */
static void leave_out_unserved(struct incident *incident)
{
	size_t kept = 0;
	DIAG(ignored);

	if (try_tools(incident, incident->tools.items, incident->tools.count, &ignored) == 0)
		return;
	vec_each(chosen, &incident->tools)
		if (can_serve(incident, *chosen))
			incident->tools.items[kept++] = *chosen;
	incident->tools.count = kept;
}

static const char *flags_to_record(const struct tool *tool, bool is_named, struct arena *arena)
{
	STRBUF(flags);

	for (const struct parameter *each = tool->parameters; each; each = each->next)
		if (each->letter && can_be_variable(each) &&
		    (is_named || !strchr(tool->no_incident ?: "", each->letter)))
			strbuf_putc(&flags, each->letter);
	return arena_strdup(arena, strbuf_text(&flags));
}

static const struct parameter *find_required(const struct tool *tool)
{
	const struct parameter *each = tool->parameters;

	while (each && each->preset)
		each = each->next;
	return each;
}

static int add_tool(struct incident *incident, const char *name, bool is_named, struct diag *diag)
{
	struct chosen_tool *chosen = arena_new(&incident->arena, struct chosen_tool);
	struct tool *tool = &chosen->tool;

	*tool = (struct tool){ name, .text = tool_command_text(name, &incident->arena, diag) };
	if (!tool->text || tool_read(tool, &incident->arena, diag) < 0)
		return -1;

	const struct parameter *required = find_required(tool);

	if (required && is_named)
		return diag_fail(diag, "%s needs its %s before it runs: record it by itself", name,
				 required->name);
	if (required || (!is_named && tool->no_incident && !*tool->no_incident))
		return 0;
	chosen->flags = flags_to_record(tool, is_named, &incident->arena);
	vec_push(&incident->tools, chosen);
	return 0;
}

static int add_tools(struct incident *incident, const char *const *names, struct diag *diag)
{
	bool are_named = *names;

	for (names = are_named ? names : toolkit_names(&incident->arena); *names; names++)
		if (add_tool(incident, *names, are_named, diag) < 0)
			return -1;
	/* Without tracefs, every tool would be left out for the same reason. */
	if (!system_catalog(incident->backend->system, diag))
		return -1;
	leave_out_unserved(incident);
	return incident->tools.count ? 0 : diag_fail(diag, "there is no tool to record for");
}

struct incident *incident_create(struct arguments *arguments, struct backend *backend,
				 struct diag *diag)
{
	struct incident *incident = xmalloc(sizeof(*incident));

	*incident = (struct incident){ .backend = backend };
	if (add_tools(incident, arguments->incident_tools, diag) < 0) {
		incident_free(incident);
		return NULL;
	}
	arguments->options.strsize = MAX(arguments->options.strsize, incident->strsize);
	return incident;
}

/* Each would make the recording give the tools less than they see live. */
static int check_options(const struct incident *incident, const struct options *options,
			 struct diag *diag)
{
	const char *option = options->pushdown != PUSHDOWN_OFF		   ? "pushdown"
			     : options->syscallnames != SYSCALL_VIEW_LINUX ? "syscallnames"
			     : options->strsize < incident->strsize	   ? "strsize"
									   : NULL;

	return option ? diag_fail(diag, "incident sets %s for the tools, so a script cannot",
				  option)
		      : 0;
}

int incident_join(struct incident *incident, const struct compile_request *request,
		  struct program *program, struct diag *diag)
{
	if (check_options(incident, program->options, diag) < 0)
		return -1;
	vec_each(chosen, &incident->tools) {
		if (compile_tool(*chosen, request, incident->backend, diag) < 0)
			return -1;
		later_script_join(&(*chosen)->script, program);
	}
	return 0;
}

void incident_free(struct incident *incident)
{
	if (!incident)
		return;
	vec_each(chosen, &incident->tools)
		forget_tool(*chosen);
	vec_free(&incident->tools);
	arena_free(&incident->arena);
	free(incident);
}
