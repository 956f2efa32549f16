#include "t/unit/planner.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "backend-tracefs/engine/driver.h"
#include "histtrigger/pushdown.h"
#include "t/unit/described_system.h"

const char *const saved_kernels[] = { "5.10", "6.1-early", "6.1", "6.12", "newest", "board", NULL };

enum {
	TARGET = 100
};

static void summarize(const struct pushdown *pushdown, struct planned *planned)
{
	const struct plan *plan = pushdown->plan;

	for (size_t i = 0; i < pushdown->job_count; i++)
		strbuf_printf(&planned->places, "%s%s", i ? "; " : "",
			      pushdown->jobs[i].obstacle.reason ?: "kernel");
	vec_each(note, &plan->route_notes)
		strbuf_printf(&planned->routes, "%s: %s%s%s\n", note->need, note->route,
			      note->obstacle ? ": " : "", note->obstacle ?: "");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		vec_each(step, &plan->steps.phases[phase]) {
			strbuf_printf(&planned->writes, "%s %s\n", step->path, step->text);
			if (step->undo)
				strbuf_printf(&planned->undos, "%s %s\n", step->path, step->undo);
		}
	}
}

static void make_plan(struct backend *backend, const struct program *program,
		      struct planned *planned, struct diag *diag)
{
	struct plan *plan = plan_create(backend->system, program);
	struct pushdown pushdown;

	plan->group = "g";
	if (pushdown_plan(&pushdown, plan, diag) == 0)
		backend_plan(backend, plan, diag);
	summarize(&pushdown, planned);
	pushdown_free(&pushdown);
	plan_free(plan);
}

struct planned plan_for_kernel(const char *kernel, const char *amendments, const char *text)
{
	struct source source = { "test", text, strlen(text), SOURCE_SCRIPT, .part = PART_NAME };
	struct planned planned = { 0 };
	struct options options;
	DIAG(diag);

	options_init(&options);

	struct system *system = described_system_create(kernel, amendments, &options);
	struct driver *driver = driver_create(backend_create(system, fbt_provider_create));
	struct compile_request request = { &source,
					   1,
					   .target = TARGET,
					   .options = &options,
					   .word_size = system->kernel.word_size,
					   .processor_files = system_arch(system)->library };

	driver->offer(driver, &request);

	struct program *program = compile(&request, &diag);

	if (program)
		make_plan(driver->backend, program, &planned, &diag);
	strbuf_puts(&planned.refusal, strbuf_text(&diag.text));
	program_free(program);
	driver->free(driver);
	return planned;
}

void planned_free(struct planned *planned)
{
	strbuf_free(&planned->refusal);
	strbuf_free(&planned->places);
	strbuf_free(&planned->routes);
	strbuf_free(&planned->writes);
	strbuf_free(&planned->undos);
}

void assert_holds(const struct strbuf *text, const char *part)
{
	if (!strstr(strbuf_text(text), part))
		fail_msg("no '%s' in:\n%s", part, strbuf_text(text));
}

void assert_lacks(const struct strbuf *text, const char *part)
{
	if (strstr(strbuf_text(text), part))
		fail_msg("'%s' is in:\n%s", part, strbuf_text(text));
}
