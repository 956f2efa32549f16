#include "histtrigger/lower/triggers.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "backend-tracefs/capture/buffers.h"
#include "histtrigger/lower/chain.h"

enum {
	PATIENT_ROWS = 4096,
	ROW_BYTES = 128 /* about what the kernel spends on one, against aggsize */
};

/* A self-> variable, as a hist variable. */
struct clock {
	const char *variable;
	const char *table;
	struct stage holder;
	bool runs_past_exit;
};

struct builder {
	struct plan *plan;
	counter_list *counters;
	struct clock *clocks;	     /* by the variable's index */
	VEC(struct stage) countings; /* the events on which counting begins */
	bool can_be_paused;	     /* by an exit() */
};

/* The rows of a table whose keys have no bound. */
static int64_t largest_table(const struct plan *plan)
{
	const struct options *options = plan->program->options;
	int64_t wanted = MIN(options->histsize, options->aggsize / ROW_BYTES);

	return MAX(plan_most_rows(plan, wanted), SMALLEST_TABLE);
}

const char *table_advice(const struct options *options)
{
	if (options->aggsize / ROW_BYTES < options->histsize)
		return "a kernel table is full: raise -x aggsize";
	return "a kernel table is full: raise -x histsize, or use -x pushdown=off";
}

static void register_counter(struct builder *builder, struct hist_counter *counter,
			     const struct stage *stage)
{
	struct plan *plan = builder->plan;

	counter->path =
		arena_printf(&plan->arena, "%s/events/%s/%s/hist",
			     plan_instance(plan, MAIN_INSTANCE)->path, stage->system, stage->name);
	counter->index = builder->counters->count;
	vec_push(builder->counters, counter);
}

static struct hist_counter *add_loss_counter(struct builder *builder, const struct stage *stage,
					     const char *tag)
{
	struct hist_counter *counter = arena_new(&builder->plan->arena, struct hist_counter);

	counter->tag = tag;
	register_counter(builder, counter, stage);
	return counter;
}

/* The kernel lets events nest only so deep, and says nothing of the rest. So both ends count. */
static struct stage add_chain(struct builder *builder, const struct site_job *at)
{
	struct departure departure = { 0 };
	struct stage stage = chain_build(at, builder->can_be_paused ? NULL : &departure);

	if (!departure.tag)
		return stage;

	struct hist_counter *start = add_loss_counter(builder, &departure.stage, departure.tag);
	struct hist_counter *end = add_loss_counter(builder, &stage, plan_new_name(builder->plan));
	autofree char *action = xasprintf("hist:name=%s:keys=common_cpu:size=%d", end->tag,
					  MAX(table_cpu_count(builder->plan), SMALLEST_TABLE));

	end->departures = start;
	stage_trigger(&stage, action, condition_constant(true), false);
	return stage;
}

struct table_shape {
	int64_t rows;
	bool adds_cpu; /* as a last key, which a reader passes over */
	bool has_room; /* for every key on every CPU */
};

/*
 * A CPU that meets a row while another is making it waits only for as many turns as the table has
 * rows, and then drops the hit. So a table either gives each CPU its own rows, or is large.
 */
static struct table_shape shape_table(const struct plan *plan, const struct hist_counter *counter)
{
	int cpus = table_cpu_count(plan);
	int64_t largest = largest_table(plan);
	double rows = counter_most_rows(counter, cpus);
	struct table_shape shape = { 0 };

	if (!counter_is_keyed_on_cpu(counter)) {
		shape.adds_cpu = counter->column_count < MOST_COLUMNS && rows * cpus <= largest;
		rows = shape.adds_cpu ? rows * cpus : fmax(rows, PATIENT_ROWS);
	}
	shape.has_room = rows <= largest && (shape.adds_cpu || counter_is_keyed_on_cpu(counter));
	shape.rows = (int64_t)fmax(fmin(rows, (double)largest), SMALLEST_TABLE);
	return shape;
}

bool table_may_drop(const struct plan *plan, const struct hist_counter *counter)
{
	return !shape_table(plan, counter).has_room;
}

static void spell_keys(struct strbuf *out, const struct hist_counter *counter,
		       const struct stage *stage, bool adds_cpu)
{
	strbuf_puts(out, "keys=");
	for (unsigned i = 0; i < counter->column_count; i++) {
		const struct column *column = &counter->columns[i];

		strbuf_printf(out, "%s%s", i ? "," : "",
			      column->input ? stage_field(stage, column->input) : "common_flags");
		if (column->style == COLUMN_LOG2)
			strbuf_puts(out, ".log2");
		if (column->style == COLUMN_BUCKETS)
			strbuf_printf(out, ".buckets=%" PRIu64, column->width);
	}
	if (adds_cpu)
		strbuf_puts(out, counter->column_count ? ",common_cpu" : "common_cpu");
	else if (!counter->column_count)
		strbuf_putc(out, '0');
}

static struct stage relay_arithmetic(const struct hist_counter *counter, const struct stage *stage)
{
	const struct input *input = counter->value.input;
	autofree char *expression =
		xasprintf("%s%s", counter->arithmetic, stage_field(stage, input));

	return stage_relay(stage, (struct relay){ counter->when, counter_inputs(counter),
						  .computed = { input, expression } });
}

/* onmax compares unsigned numbers and starts at 0, so the value is moved into that order. */
static void add_counter(struct builder *builder, struct hist_counter *counter, struct stage stage)
{
	struct plan *plan = builder->plan;
	struct table_shape shape = shape_table(plan, counter);
	const struct condition *when = counter->when;
	STRBUF(action);

	if (counter->arithmetic) {
		stage = relay_arithmetic(counter, &stage);
		when = condition_constant(true);
	}
	counter->tag = plan_new_name(plan);
	strbuf_printf(&action, "hist:name=%s:", counter->tag);
	spell_keys(&action, counter, &stage, shape.adds_cpu);
	if (counter_has_sum(counter))
		strbuf_printf(&action, ":vals=%s", stage_field(&stage, counter->value.input));
	strbuf_printf(&action, ":size=%" PRId64, plan_charge_rows(plan, shape.rows));
	if (counter_has_extreme(counter))
		strbuf_printf(&action, ":%s=%s%s:onmax($%s).save(common_type)", counter->tag,
			      counter->reading == READ_MAX ? "9223372036854775808+"
							   : "9223372036854775807-",
			      stage_field(&stage, counter->value.input), counter->tag);
	stage_trigger(&stage, strbuf_text(&action), when, counter_has_extreme(counter));
	register_counter(builder, counter, &stage);
}

/*
 * A task's address is used again soon, which keeps the table small; so its variable is cleared in
 * between. The exit's tracepoint is quick to set up, but a thread runs kernel code after it.
 */
static void clear_clock_for_next_thread(struct plan *plan, const struct clock *clock)
{
	const struct site exit = TRACEPOINT("sched", "sched_process_exit");
	const struct site start = THREAD_START;
	const struct binding binding = { clock->runs_past_exit ? site_resolve(plan->system, start)
							       : exit,
					 .sees_tracer = true };
	struct site_job at = { source_create(plan, &binding, NULL),
			       .when = condition_constant(true) };

	at.inputs = input_bit(source_context(at.source, INPUT_TASK));

	struct stage stage = chain_build(&at, NULL);
	autofree char *action = xasprintf("hist:keys=task:size=%d:%s=$%s+1", SMALLEST_TABLE,
					  plan_new_name(plan), clock->variable);

	stage_trigger(&stage, action, at.when, true);
}

static void hold_clock(struct builder *builder, struct clock *clock, const struct condition *when)
{
	struct plan *plan = builder->plan;

	clock->variable = plan_new_name(plan);
	clock->table = arena_printf(&plan->arena, "keys=task:size=%" PRId64 ":clock=mono",
				    plan_charge_rows(plan, largest_table(plan)));

	autofree char *action =
		xasprintf("hist:%s:%s=common_timestamp", clock->table, clock->variable);

	stage_trigger(&clock->holder, action, when, true);
	add_loss_counter(builder, &clock->holder, clock->variable);
	clear_clock_for_next_thread(plan, clock);
}

/* A variable belongs to one event, so several that set it are relayed to one. */
static void start_clock(struct builder *builder, const struct job *job, const struct site_job *at,
			bool is_alone)
{
	struct clock *clock = &builder->clocks[job->timer->index];
	struct stage stage = add_chain(builder, at);
	input_set task = input_bit(source_context(at->source, INPUT_TASK));

	if (!is_alone)
		stage = stage_relay(&stage,
				    (struct relay){ at->when, task, .target = clock->holder.name });
	if (clock->variable)
		return;
	clock->holder = stage;
	hold_clock(builder, clock, is_alone ? at->when : condition_constant(true));
}

/* Using a variable in arithmetic clears it, and a hit that finds it clear goes no further. */
static struct stage stop_clock(const struct clock *clock, const struct site_job *at,
			       const struct stage *stage)
{
	const struct input *elapsed = source_context(at->source, INPUT_ELAPSED);
	autofree char *expression = xasprintf("common_timestamp-$%s", clock->variable);
	input_set inputs = input_bit(elapsed);

	vec_each(counter, &at->counters)
		inputs |= counter_inputs(*counter) | condition_inputs((*counter)->when);
	return stage_relay(stage, (struct relay){ at->when,
						  inputs,
						  { elapsed, expression },
						  clock->table,
						  .match = &clock->holder });
}

static void add_counting(struct builder *builder, const struct job *job, const struct site_job *at)
{
	const struct clock *clock = job->timer ? &builder->clocks[job->timer->index] : NULL;

	if (clock ? !clock->variable : !at->counters.count)
		return;

	struct stage stage = add_chain(builder, at);
	bool is_new = true;

	if (clock)
		stage = stop_clock(clock, at, &stage);
	vec_each(counter, &at->counters)
		add_counter(builder, *counter, stage);
	vec_each(known, &builder->countings)
		is_new &= strcmp(known->name, stage.name) != 0 ||
			  strcmp(known->system, stage.system) != 0;
	if (is_new)
		vec_push(&builder->countings, stage);
}

static void add_exit(struct builder *builder, const struct site_job *at)
{
	if (!builder->countings.count)
		return;

	struct stage stage = chain_build(at, NULL);

	vec_each(counting, &builder->countings) {
		autofree char *action =
			xasprintf("disable_hist:%s:%s", counting->system, counting->name);

		stage_trigger(&stage, action, at->when, true);
	}
}

static size_t count_starts(const struct job *jobs, size_t count, const struct variable *timer)
{
	size_t starts = 0;

	for (size_t i = 0; i < count; i++)
		if (jobs[i].role == ROLE_STARTS_TIMER && jobs[i].timer == timer)
			starts += jobs[i].sites.count;
	return starts;
}

/* quantize() has a relay for values below 0, which a whole elapsed time never takes. */
static bool may_relay(const struct hist_counter *counter)
{
	return counter->arithmetic &&
	       !(counter->reading == READ_LOG2 && counter->value.input->kind == INPUT_ELAPSED &&
		 counter->value.size == sizeof(int64_t));
}

unsigned triggers_later_relays(const struct job *jobs, size_t count, const struct job *job,
			       const struct site_job *at)
{
	bool computes = false;

	if (job->role == ROLE_STARTS_TIMER)
		return count_starts(jobs, count, job->timer) > 1;
	vec_each(counter, &at->counters)
		computes |= may_relay(*counter);
	return (job->role == ROLE_STOPS_TIMER) + computes;
}

void triggers_add(struct plan *plan, struct job *jobs, size_t count, counter_list *counters)
{
	static const enum job_role order[] = { ROLE_STARTS_TIMER, ROLE_STOPS_TIMER, ROLE_COUNTS,
					       ROLE_EXITS };
	struct builder builder = { plan, counters,
				   .clocks = arena_array(&plan->arena, struct clock,
							 plan->program->variables.count) };

	for (size_t i = 0; i < count; i++) {
		builder.can_be_paused |= jobs[i].role == ROLE_EXITS && !jobs[i].obstacle.reason;
		if (job_times_past_exit(&jobs[i]))
			builder.clocks[jobs[i].timer->index].runs_past_exit = true;
	}
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		for (const struct job *job = jobs; job < jobs + count; job++) {
			if (job->role != order[i] || job->obstacle.reason)
				continue;
			vec_each(at, &job->sites) {
				if (job->role == ROLE_STARTS_TIMER)
					start_clock(&builder, job, at,
						    count_starts(jobs, count, job->timer) == 1);
				else if (job->role == ROLE_EXITS)
					add_exit(&builder, at);
				else
					add_counting(&builder, job, at);
			}
		}
	}
	vec_free(&builder.countings);
}
