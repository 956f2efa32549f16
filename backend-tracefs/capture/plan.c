#include "backend-tracefs/capture/plan.h"

#include <string.h>

#include "backend-tracefs/capture/buffers.h"
#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/perf/ring.h"
#include "backend-tracefs/tracefs/live_catalog.h"

/* No thread has this id, so an instance that follows it alone sees nothing. */
#define NOBODY "1073741823"

struct plan *plan_create(struct system *system, const struct program *program)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->system = system;
	plan->program = program;
	plan->needs = needs_analyse(program);
	plan->slot_accounts = arena_array(&plan->arena, struct slot_account, program->probes.count);
	plan->probe_buffers = arena_array(&plan->arena, uint8_t, program->probes.count);
	plan->tracer_pid = system->tracer_pid;
	plan->group = arena_printf(&plan->arena, RUN_PREFIX "%d", plan->tracer_pid);
	plan->taps_by_site = TABLE_OF(struct tap *);
	plan->stand_ins = plan_table(plan, sizeof(const char *));
	return plan;
}

struct plan *plan_extend(const struct plan *earlier)
{
	struct plan *plan = xmalloc(sizeof(*plan));

	*plan = (struct plan){
		earlier->system,
		earlier->program,
		earlier->needs,
		earlier,
		earlier->group,
		.tracer_pid = earlier->tracer_pid,
		.viewer_tid = earlier->viewer_tid,
		.watermark_tid = earlier->watermark_tid,
		.spaces = earlier->spaces,
		.variables = earlier->variables,
		.shared_companion = earlier->shared_companion,
		.taps_by_site = TABLE_OF(struct tap *),
		.name_count = earlier->name_count,
	};
	return plan;
}

size_t plan_earlier_sampled_taps(const struct plan *plan)
{
	size_t count = 0;

	while ((plan = plan->extends))
		count += plan->sampled_taps.count;
	return count;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	vec_each(tap, &plan->taps)
		tap_free(*tap);
	vec_each(table, &plan->tables)
		table_free(*table);
	vec_free(&plan->tables);
	vec_free(&plan->families);
	vec_free(&plan->timers);
	vec_each(tap, &plan->sampled_taps)
		tap_free(*tap);
	vec_free(&plan->sampled_taps);
	vec_free(&plan->watches);
	vec_free(&plan->sinks);
	vec_free(&plan->route_notes);
	vec_free(&plan->taps);
	vec_free(&plan->instances);
	vec_free(&plan->miss_counts);
	table_free(&plan->taps_by_site);

	steps_free(&plan->steps);
	if (!plan->extends)
		needs_free(plan->needs);
	arena_free(&plan->arena);
	free(plan);
}

struct instance *plan_instance(struct plan *plan, const char *purpose)
{
	autofree char *path = xasprintf("instances/%s_%s", plan->group, purpose);

	vec_each(known, &plan->instances)
		if (!strcmp((*known)->path, path))
			return *known;

	struct instance *instance = arena_new(&plan->arena, struct instance);

	instance->path = arena_strdup(&plan->arena, path);
	instance->keeps_tables = !strcmp(purpose, TABLE_INSTANCE);
	steps_add(&plan->steps, PHASE_CREATE, (struct step){ STEP_MKDIR, .path = path });
	plan_write(plan, PHASE_CREATE, instance, "tracing_on", "0");
	return vec_push(&plan->instances, instance);
}

struct table *plan_table(struct plan *plan, size_t value_size)
{
	struct table table = { .value_size = value_size };

	return vec_push(&plan->tables, arena_copy(&plan->arena, &table, sizeof(table)));
}

const char *plan_new_name(struct plan *plan)
{
	return arena_printf(&plan->arena, "%s_%u", plan->group, ++plan->name_count);
}

void plan_write(struct plan *plan, enum phase phase, const struct instance *instance,
		const char *file, const char *text)
{
	autofree char *path = xasprintf("%s/%s", instance->path, file);

	steps_add(&plan->steps, phase, (struct step){ STEP_WRITE, path, .text = text });
}

void plan_trigger(struct plan *plan, const struct instance *instance, const char *system,
		  const char *event, const char *text, bool has_variables)
{
	autofree char *path = xasprintf("%s/events/%s/%s/trigger", instance->path, system, event);
	/* On many kernels an rmdir that takes a hist with it leaves a synthetic event busy for
	 * good. */
	bool outlasts_rmdir = has_variables || !strcmp(system, "synthetic");
	autofree char *undo = outlasts_rmdir ? xasprintf("!%s", text) : NULL;

	steps_add(&plan->steps, PHASE_ENABLE,
		  (struct step){ STEP_APPEND, path, text, .undo = undo });
}

struct watch *plan_watch(struct plan *plan, enum watch_purpose purpose, const char *title)
{
	struct watch watch = { purpose, arena_strdup(&plan->arena, title),
			       .attributes = perf_ring_attributes() };

	return vec_push(&plan->watches, arena_copy(&plan->arena, &watch, sizeof(watch)));
}

static void plan_buffer_size(struct plan *plan, const struct instance *instance)
{
	autofree char *text = xasprintf("%lld", (long long)instance->buffer_size / 1024);

	if (instance->buffer_size == NEW_INSTANCE_BUFFER)
		return;
	/*
	 * The top-level buffer is tiny until an enable file is first written. Before Linux 6.7,
	 * resizing an instance earlier than that would leave it so, for every other tool.
	 */
	plan_write(plan, PHASE_CREATE, instance, "events/enable", "0");
	plan_write(plan, PHASE_CREATE, instance, "buffer_size_kb", text);
	/* Where memory is short, each gives some back before the next is made. */
	if (instance->buffer_size < NEW_INSTANCE_BUFFER)
		steps_move_after(&plan->steps, PHASE_CREATE, 2, instance->path);
}

static void plan_buffer(struct plan *plan, const struct instance *instance)
{
	/*
	 * An instance starts with the top level's options, which anyone may have changed.
	 * record-cmd stays as it is, because the kernel applies a change of it to every instance's
	 * events.
	 */
	plan_write(plan, PHASE_CREATE, instance, "trace_options", "overwrite");
	plan_write(plan, PHASE_CREATE, instance, "trace_options",
		   instance->has_stacks ? "stacktrace" : "nostacktrace");
	plan_write(plan, PHASE_CREATE, instance, "trace_clock", "mono");
	/* It only wakes the reader sooner. On Linux 5.10 none but root can write it. */
	plan_write(plan, PHASE_CREATE, instance, "buffer_percent", "5");
	vec_last(&plan->steps.phases[PHASE_CREATE])->may_be_refused = true;
	plan_write(plan, instance->keeps_tables ? PHASE_FOLLOW : PHASE_START, instance,
		   "tracing_on", "1");
	/* With hists, the gate stops the records at the same moment as them. */
	if (!instance->keeps_tables && !instance->has_hists)
		plan_write(plan, PHASE_STOP, instance, "tracing_on", "0");
}

/* tracing_on does not stop a hist. A pid list stops them all at once, and the records too. */
static void plan_gate(struct plan *plan, const struct instance *instance)
{
	plan_write(plan, PHASE_CREATE, instance, "set_event_pid", NOBODY);
	/* Triggers in a stopped instance share a spare buffer, with another clock and no nesting.
	 */
	if (!instance->has_records)
		plan_write(plan, PHASE_START, instance, "tracing_on", "1");
	plan_write(plan, PHASE_START, instance, "set_event_pid", "");
	plan_write(plan, PHASE_STOP, instance, "set_event_pid", NOBODY);
}

void plan_finish_instances(struct plan *plan)
{
	plan_buffer_sizes(plan);
	vec_each(instance, &plan->instances) {
		plan_buffer_size(plan, *instance);
		if ((*instance)->has_records)
			plan_buffer(plan, *instance);
		if ((*instance)->has_hists)
			plan_gate(plan, *instance);
		if (plan->omits_user_data)
			plan_write(plan, PHASE_CREATE, *instance, "syscall_user_buf_size", "0");
	}
}
