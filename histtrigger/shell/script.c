#include "histtrigger/shell/script.h"

#include <sys/param.h>
#include <sys/utsname.h>

#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/live_catalog.h"
#include "dcore/base/text.h"
#include "dcore/probe/builtin.h"
#include "histtrigger/shell/parts.h"

/* The bodies of the script's own functions. */
struct bodies {
	struct strbuf begin, arms, end;
};

static int write_builtin_statement(struct writer *writer, struct strbuf *out,
				   const struct ir *action, bool *was_printed)
{
	struct word *words = arena_array(writer->arena, struct word, action->operand_count);
	bool is_action = action->kind == IR_ACTION;

	if (is_action && was_printed && action->action == ACTION_PRINTA &&
	    action->operand_count == 1) {
		was_printed[action->operands[0]->aggregation->index] = true;
		return write_aggregation(writer, out, action->operands[0]->aggregation, action);
	}
	for (size_t i = 0; is_action && i < action->operand_count; i++) {
		const struct ir *value = action->operands[i];
		struct operand number = operand_number(value->integer);

		words[i].type = value->type;
		if (value->kind == IR_STRING)
			words[i].text = writer_quote(writer, value->string);
		else if (value->kind == IR_INTEGER && type_is_scalar(value->type))
			words[i].text = writer_number(writer, &number, NULL);
		is_action = words[i].text;
	}
	if (is_action && (action->action == ACTION_PRINTF || action->action == ACTION_TRACE))
		return writer_action(writer, out, action, words);
	return writer_refuse(
		writer, action->loc,
		"BEGIN and END can only print constants, and END one aggregation at a time", NULL);
}

/* `was_printed` is NULL where aggregations cannot be read yet. */
static int write_builtin(struct writer *writer, struct strbuf *out, uint32_t id, bool *was_printed)
{
	const struct program *program = writer->plan->program;
	const struct enabled_probe *probe = program_find_probe(program, id);
	autofree char *cpu = xasprintf("%d", (int)MAX(program->options->cpu, 0));

	for (size_t i = 0; probe && i < probe->enablings.count; i++) {
		const struct clause *clause = probe->enablings.items[i].clause;

		if (clause->predicate)
			return writer_refuse(writer, clause->predicate->loc,
					     "BEGIN and END cannot have a predicate", NULL);
		writer_begin_record(writer, out, cpu, probe->probe);
		for (size_t j = 0; j < clause->body->operand_count; j++)
			if (write_builtin_statement(writer, out, clause->body->operands[j],
						    was_printed) < 0)
				return -1;
		writer_end_record(writer, out);
	}
	return 0;
}

static int write_end(struct writer *writer, struct strbuf *out)
{
	const struct program *program = writer->plan->program;
	bool *was_printed = arena_array(writer->arena, bool, program->aggregations.count);

	write_drop_checks(writer, out);
	if (write_builtin(writer, out, PROBE_END, was_printed) < 0)
		return -1;
	strbuf_puts(out, "\techo\n");
	vec_each(aggregation, &program->aggregations)
		if (!was_printed[(*aggregation)->index] &&
		    write_aggregation(writer, out, *aggregation, NULL) < 0)
			return -1;
	return 0;
}

static int check_program(struct writer *writer)
{
	const struct program *program = writer->plan->program;
	const struct options *options = program->options;

	if (options->agghist || options->aggpack || options->aggsortkey || options->aggsortrev ||
	    options->aggsortkeypos || options->aggzoom || options->flowindent ||
	    options->rawbytes || options->oformat || options->percentiles ||
	    longest_string(options) < LONGEST_KERNEL_TEXT)
		return writer_refuse(writer, NO_LOC,
				     "it prints only in the default layout and order", NULL);
	vec_each(each, &program->probes) {
		const struct enabled_probe *probe = *each;
		size_t printers = 0;

		if (probe->probe->id == PROBE_ERROR || probe_tick_period(probe->probe))
			return writer_refuse(
				writer, probe_loc(probe), "it has no ERROR or tick probes",
				"print at END; 'sh SCRIPT sleep 10' traces for ten seconds");
		vec_each(enabling, &probe->enablings)
			printers += !enabling->in_kernel && !probe_is_builtin(probe->probe);
		if (printers > 1)
			return writer_refuse(writer, probe_loc(probe),
					     "it cannot keep two clauses on one probe in order",
					     NULL);
	}
	return 0;
}

static int write_bodies(struct writer *writer, struct bodies *bodies)
{
	struct pushdown *pushdown = writer->pushdown;

	for (struct job *job = pushdown->jobs; job < pushdown->jobs + pushdown->job_count; job++) {
		if (job->role == ROLE_EXITS)
			return writer_refuse(writer, job->clause->loc, "it has no exit()",
					     "the script ends with its command, or at Ctrl-C");
		if (job->probes.count && !job_is_in_kernel(job) &&
		    write_printing_job(writer, &bodies->arms, job) < 0)
			return -1;
	}
	if (!writer->plan->instances.count)
		return writer_refuse(writer, NO_LOC, "the program traces nothing", NULL);
	if (write_builtin(writer, &bodies->begin, PROBE_BEGIN, NULL) < 0)
		return -1;
	return write_end(writer, &bodies->end);
}

static void write_steps(struct writer *writer, struct strbuf *out, enum phase first,
			enum phase last)
{
	for (enum phase phase = first; phase <= last; phase++) {
		vec_each(step, &writer->plan->steps.phases[phase]) {
			const char *path = writer_quote(writer, step->path);

			if (step->kind == STEP_MKDIR)
				strbuf_printf(out, "\tmkdir \"$tracefs\"/%s || exit\n", path);
			else
				strbuf_printf(out, "\t%s %s %s\n",
					      step->kind == STEP_WRITE ? "put" : "add", path,
					      writer_quote(writer, step->text));
		}
	}
}

/* Emptying a trigger file removes its hists, once no other file's use their variables. */
static void write_clean_up(struct writer *writer, struct strbuf *out)
{
	const struct steps *steps = &writer->plan->steps;

	strbuf_puts(out, "clean_up() {\n\tcd \"$tracefs\" || return\n");
	for (int phase = PHASE_COUNT - 1; phase >= 0; phase--) {
		for (size_t i = steps->phases[phase].count; i-- > 0;) {
			const struct step *step = &steps->phases[phase].items[i];
			const char *path = writer_quote(writer, step->path);

			if (step->kind == STEP_MKDIR)
				strbuf_printf(out, "\trmdir %s\n", path);
			else if (step->undo && text_ends_with(step->path, "/trigger"))
				strbuf_printf(out, "\tprintf '' > %s\n", path);
			else if (step->undo)
				strbuf_printf(out, "\techo %s >> %s\n",
					      writer_quote(writer, step->undo), path);
		}
	}
	strbuf_puts(out, "}\n\n");
}

static void write_checks(struct writer *writer, struct strbuf *out)
{
	struct pushdown *pushdown = writer->pushdown;
	bool has_offsets = false, may_miss = false;
	struct utsname kernel;

	for (struct job *job = pushdown->jobs; job < pushdown->jobs + pushdown->job_count; job++) {
		may_miss |= job->may_miss;
		vec_each(at, &job->sites)
			for (size_t i = 0; i < at->source->input_count; i++)
				has_offsets |= at->source->inputs[i]->member != NO_MEMBER;
	}
	uname(&kernel);
	strbuf_printf(out, "[ \"$(uname -m)\" = %s ] || fail 'it was made for another processor'\n",
		      writer_quote(writer, kernel.machine));
	if (has_offsets)
		strbuf_printf(out,
			      "release=%s\n[ \"$(uname -r)\" = \"$release\" ] ||\n"
			      "\tfail \"it has offsets that hold only for Linux $release\"\n",
			      writer_quote(writer, kernel.release));
	if (may_miss)
		strbuf_puts(out,
			    "# A system call's own tracepoint does not see 32-bit processes.\n");
	strbuf_putc(out, '\n');
}

/* The shell that reads the events prints everything, so that the heading comes once. */
static void write_phases(struct writer *writer, struct strbuf *out, const struct bodies *bodies)
{
	const char *instance =
		writer_quote(writer, plan_instance(writer->plan, MAIN_INSTANCE)->path);
	const char *show = writer->uses[SCRIPT_TRACED_TEXT] ? " | show" : "";
	bool prints = writer->uses[SCRIPT_EVENTS], begins = bodies->begin.length;

	if (begins)
		strbuf_printf(out, "begin() {\n%s}\n\n", bodies->begin.bytes);
	if (prints)
		strbuf_printf(out, "print_event() {\n\tcase $line in\n%s\tesac\n}\n\n",
			      strbuf_text(&bodies->arms));
	strbuf_printf(out, "end() {\n%s}\n\nset_up() {\n", strbuf_text(&bodies->end));
	write_steps(writer, out, PHASE_SYNTHESISE, PHASE_FOLLOW);
	if (prints)
		strbuf_printf(out,
			      "\tput %s/trace_options nocontext-info\n"
			      "\t# Or a shell that polls before each byte would wait for the "
			      "buffer to fill.\n"
			      "\tput %s/trace_options block\n",
			      instance, instance);
	strbuf_puts(out, "}\n\nstart() {\n");
	write_steps(writer, out, PHASE_START, PHASE_START);
	if (prints)
		strbuf_printf(out,
			      "\t{\n\t\t(%sread_events && end) < \"$tracefs\"/%s/trace_pipe%s\n"
			      "\t\tkill -TERM $$\n\t} &\n",
			      begins ? "begin && " : "", instance, show);
	else if (begins)
		strbuf_puts(out, "\tbegin\n");
	strbuf_puts(out, "}\n\nstop() {\n");
	write_steps(writer, out, PHASE_STOP, PHASE_STOP);
	if (prints)
		strbuf_printf(out, "\tput %s/trace_marker end\n\twait\n", instance);
	else
		strbuf_printf(out, "\t(end)%s\n", show);
	strbuf_puts(out, "}\n\n");
}

static void assemble(struct writer *writer, struct strbuf *out, const struct bodies *bodies)
{
	strbuf_puts(
		out,
		"#!/bin/sh\n"
		"# Made by dtracefs --emit-sh. Run it as root: sh SCRIPT [COMMAND [ARGUMENT]...]\n"
		"# It traces until the command ends or until Ctrl-C, and then cleans up.\n"
		"# shellcheck disable=SC2034,SC2129,SC2323 # spare columns, redirections, "
		"parentheses\n\n");
	parts_add(writer, out, SECTION_START);
	write_checks(writer, out);
	parts_add(writer, out, SECTION_FUNCTIONS);
	strbuf_puts(out, strbuf_text(&writer->definitions));
	write_phases(writer, out, bodies);
	write_clean_up(writer, out);
	parts_add(writer, out, SECTION_RUN);
}

int script_write(struct pushdown *pushdown, struct plan *plan, int32_t dummy_pid,
		 struct strbuf *out, struct diag *diag)
{
	struct writer writer = { pushdown, plan, &plan->arena, .diag = diag };
	struct bodies bodies = { 0 };

	plan->tracer_pid = dummy_pid;
	plan->group = arena_printf(&plan->arena, RUN_PREFIX "%d", dummy_pid);
	plan->tracer_name = arena_printf(&plan->arena, SCRIPT_NAME_PREFIX "%d", dummy_pid);
	plan->program->options->pushdown = PUSHDOWN_REQUIRE;
	if (pushdown_plan(pushdown, plan, diag) == 0 && check_program(&writer) == 0 &&
	    write_bodies(&writer, &bodies) == 0) {
		plan_finish_instances(plan);
		assemble(&writer, out, &bodies);
	}
	strbuf_free(&bodies.begin);
	strbuf_free(&bodies.arms);
	strbuf_free(&bodies.end);
	strbuf_free(&writer.definitions);
	vec_free(&writer.name_lists);
	return diag_failed(diag) ? -1 : 0;
}
