/*
 * actions.c - what a clause does to the world outside its variables.
 *
 * As in DTrace, an action that steers tracing is taken at once. The others, such as printf(), are
 * queued as `steps`, which take effect in order once the clause has ended without a fault.
 */
#include <signal.h>

#include "dcore/aggregate/key.h"
#include "dcore/aggregate/truncate.h"
#include "dcore/vm/machine.h"
#include "dcore/vm/shell.h"

enum {
	MOST_REPEATS = 1000 * 1000
};

void vm_record_value(struct vm *vm, const struct instruction *instruction)
{
	const union word *registers = vm->code.registers.items;
	struct datum datum = vm->code.datums.items[instruction->c];
	union word value = registers[instruction->a];

	datum.integer = value.integer;
	if (!type_is_scalar(datum.type)) {
		datum.size = datum.type->kind == TYPE_VOID ? registers[instruction->b].bits
							   : value_size_at(datum.type, value.text);
		datum.bytes =
			memcpy(memory_temporary(&vm->memory, datum.size), value.bytes, datum.size);
	}
	vec_push(&vm->pending.values, datum);
}

struct clause_record vm_current_record(const struct vm *vm)
{
	return (struct clause_record){
		.probe = vm->probe,
		.epid = vm->enabling->epid,
		.cpu = vm->firing->cpu,
		.tid = vm->firing->tid,
		.timestamp = vm->firing->timestamp,
	};
}

static void print_values(struct vm *vm, enum item_kind kind, const struct step *step)
{
	vm->printer->item(vm->printer, &(struct item){ kind, step->instruction->node->format,
						       step->values, step->value_count, NULL });
}

static void print_aggregations(struct vm *vm, const struct ir *action)
{
	autofree const struct aggregation **aggregations =
		xcalloc(action->operand_count, sizeof(*aggregations));

	for (size_t i = 0; i < action->operand_count; i++) {
		aggregations[i] = action->operands[i]->aggregation;
		vm->aggregates[aggregations[i]->index].was_printed = true;
	}

	struct aggregation_snapshot *snapshot =
		vm_snapshot(vm, aggregations, action->operand_count);

	vm->printer->item(vm->printer,
			  &(struct item){ ITEM_PRINTA, action->format, .snapshot = snapshot });
	snapshot_free(snapshot);
}

static int run_command(struct vm *vm, const struct step *step, struct diag *diag)
{
	DIAG(lost_output); /* the run reports it at its own next flush */

	vm->printer->flush(vm->printer, &lost_output);
	return shell_run(vm->host, vm->options, step->instruction->node->format, step->values,
			 diag);
}

static int reopen_output(struct vm *vm, const struct step *step, struct diag *diag)
{
	struct renderer path = { .host = vm->host, .options = vm->options };

	render_format(&path, step->instruction->node->format, step->values);

	int result = vm->printer->reopen(vm->printer, strbuf_text(&path.out), diag);

	strbuf_free(&path.out);
	return result;
}

static void change_aggregation(struct vm *vm, const struct step *step)
{
	const struct ir *action = step->instruction->node;
	struct aggregate *aggregate = vm_refreshed(vm, action->operands[0]->aggregation);
	int64_t amount = step->value_count ? step->values->integer : 0;

	if (vm->changes && aggregate->is_incomplete)
		vm->changes->gains[aggregate->definition->index].is_incomplete = true;
	if (action->action == ACTION_CLEAR)
		aggregate_clear(aggregate);
	else if (action->action == ACTION_TRUNC)
		aggregate_truncate(aggregate, vm->host, amount);
	else if (action->action == ACTION_TRUNCEACH)
		aggregate_truncate_each(aggregate, vm->host, amount);
	else
		aggregate->divisor = action->action == ACTION_NORMALIZE ? amount : 1;
}

static int take_step(struct vm *vm, const struct step *step, struct diag *diag)
{
	switch (step->instruction->node->action) {
	case ACTION_TRACE:
		print_values(vm, ITEM_TRACE, step);
		return 0;
	case ACTION_PRINTF:
		print_values(vm, ITEM_PRINTF, step);
		return 0;
	case ACTION_PRINT:
		print_values(vm, ITEM_PRINT, step);
		return 0;
	case ACTION_TRACEMEM:
		print_values(vm, ITEM_MEMORY, step);
		return 0;
	case ACTION_PRINTA:
		print_aggregations(vm, step->instruction->node);
		return 0;
	case ACTION_FTRUNCATE:
		vm->printer->truncate(vm->printer);
		return 0;
	case ACTION_FREOPEN:
		return reopen_output(vm, step, diag);
	case ACTION_SYSTEM:
		return run_command(vm, step, diag);
	case ACTION_SETOPT:
		return options_set_while_running(
			vm->options, step->values[0].text,
			step->value_count > 1 ? step->values[1].text : NULL, diag);
	default:
		change_aggregation(vm, step);
		return 0;
	}
}

/* A step that fails is reported, and the rest go on: its clause is already over. */
static void report_failure(struct vm *vm, const struct clause_record *record,
			   const struct step *step, struct diag *diag)
{
	const char *text = strbuf_text(&diag->text);
	const char *untagged = diag->tag ? text + strlen(diag->tag) + strlen("[] ") : text;
	autofree char *message = xstrndup(untagged, strcspn(untagged, "\n"));

	error_log_add(&vm->errors, vm->printer, step->instruction->node,
		      &(struct clause_error){ record, message, step->instruction->action,
					      .loc = step->instruction->node->loc });
	diag_clear(diag);
}

static void take_steps(struct vm *vm, const struct held_record *held)
{
	struct diag diag = { 0 };

	vm->printer->begin_record(vm->printer, &held->record);
	for (size_t i = 0; i < held->step_count; i++)
		if (take_step(vm, &held->steps[i], &diag) < 0)
			report_failure(vm, &held->record, &held->steps[i], &diag);
	vm->printer->end_record(vm->printer);
}

static bool prints_values(const struct step *step)
{
	enum action action = step->instruction->node->action;

	return action == ACTION_TRACE || action == ACTION_PRINTF || action == ACTION_PRINT ||
	       action == ACTION_TRACEMEM;
}

static bool only_prints_values(const struct held_record *held)
{
	for (size_t i = 0; i < held->step_count; i++)
		if (!prints_values(&held->steps[i]))
			return false;
	return true;
}

static void deliver(struct vm *vm, const struct held_record *held)
{
	enum buffer_policy policy = vm->is_ending ? BUFFER_SWITCH : vm->options->bufpolicy;

	if (policy == BUFFER_RING && only_prints_values(held)) {
		record_queue_add(&vm->ring, held);
		while (vm->ring.size > vm->options->bufsize && vm->ring.first->next)
			record_queue_drop_first(&vm->ring);
	} else if (policy == BUFFER_FILL &&
		   (vm->filled += held_record_size(held)) > vm->options->bufsize) {
		vm->has_exited = true;
	} else {
		take_steps(vm, held);
	}
}

void vm_begin_ending(struct vm *vm)
{
	vm->is_ending = true;
	for (; vm->ring.first; record_queue_drop_first(&vm->ring))
		take_steps(vm, vm->ring.first);
}

void vm_discard_pending(struct vm *vm)
{
	vm->pending.is_recording = vm->pending.is_withheld = false;
	vm->pending.speculation = 0;
	vm->pending.steps.count = vm->pending.values.count = 0;
}

/* A line that lacks one of its printf()s would be false. A printa() or a clear() stands alone. */
static void withhold_values(struct pending *pending)
{
	size_t kept = 0;

	vec_each(step, &pending->steps)
		if (!prints_values(step))
			pending->steps.items[kept++] = *step;
	pending->steps.count = kept;
	pending->is_recording = kept;
}

void vm_deliver_pending(struct vm *vm)
{
	struct pending *pending = &vm->pending;

	if (pending->is_withheld)
		withhold_values(pending);

	struct held_record held = { vm_current_record(vm), pending->steps.items,
				    .step_count = pending->steps.count };

	if (pending->is_recording && pending->speculation)
		speculation_hold(&vm->speculations, pending->speculation, held);
	else if (pending->is_recording)
		deliver(vm, &held);
	vm_discard_pending(vm);
}

static bool end_speculation(struct vm *vm, int64_t id, bool commits)
{
	const struct speculation *buffer = speculation_find(&vm->speculations, id);

	if (id < 0 || id > vm->options->nspec)
		return fault_raise(&vm->fault, FAULT_ILLEGAL_OPERATION, 0, NULL);
	if (!buffer)
		return true;
	for (const struct held_record *held = buffer->records.first; commits && held;
	     held = held->next)
		deliver(vm, held);
	speculation_end(&vm->speculations, id);
	return true;
}

static bool speculate(struct vm *vm, int64_t id)
{
	if (!speculation_find(&vm->speculations, id))
		return fault_raise(&vm->fault, FAULT_NONE, 0, NULL);
	vm->pending.speculation = id;
	vm->pending.is_recording = true;
	return true;
}

static bool repeat(struct vm *vm)
{
	if (vm->repeat_count++ >= MOST_REPEATS)
		return fault_raise(&vm->fault, FAULT_UNKNOWN, 0,
				   "repeat() has run a million times in one firing");
	vm->pending.repeats = true;
	return true;
}

static bool ask_for_snapshot(struct host *host)
{
	if (host->ask_for_snapshot)
		host->ask_for_snapshot(host);
	return true;
}

static bool send_signal(struct vm *vm, int signal)
{
	const char *reason = vm->host->send_signal(vm->host, vm->firing, signal);

	return !reason || fault_raise(&vm->fault, FAULT_UNKNOWN, 0, reason);
}

/* Takes the last `count` values, leaving those of any action that this one is an argument of. */
static const struct datum *take_values(struct vm *vm, size_t count)
{
	struct datum *values = memory_temporary(&vm->memory, count * sizeof(*values));

	while (count--)
		values[count] = vm->pending.values.items[--vm->pending.values.count];
	return values;
}

bool vm_take_action(struct vm *vm, const struct instruction *instruction)
{
	enum action action = instruction->node->action;
	struct step step = { instruction, take_values(vm, instruction->c), instruction->c };
	int64_t argument = step.value_count ? step.values->integer : 0;

	if (action == ACTION_COMMIT || action == ACTION_DISCARD)
		return end_speculation(vm, argument, action == ACTION_COMMIT);
	if (action == ACTION_SPECULATE)
		return speculate(vm, argument);
	if (action == ACTION_REPEAT)
		return repeat(vm);
	if (action == ACTION_SNAPSHOT)
		return ask_for_snapshot(vm->host);
	if (action == ACTION_NORMALIZE && !argument)
		return fault_raise(&vm->fault, FAULT_DIVISION_BY_ZERO, 0, NULL);
	if (action == ACTION_RAISE && (argument < 0 || argument >= NSIG))
		return fault_raise(&vm->fault, FAULT_ILLEGAL_OPERATION, 0, NULL);
	vm->pending.is_recording = true;
	if (action == ACTION_RAISE || action == ACTION_STOP)
		return send_signal(vm, action == ACTION_STOP ? SIGSTOP : (int)argument);
	if (action == ACTION_EXIT) {
		vm->has_exited = true;
		vm->exit_status = (int)argument;
	} else {
		vec_push(&vm->pending.steps, step);
	}
	return true;
}
