/* vm.c - the life of a VM, and of a firing in it. */
#include <inttypes.h>

#include "dcore/aggregate/key.h"
#include "dcore/aggregate/truncate.h"
#include "dcore/vm/machine.h"

static struct aggregate *create_aggregates(struct vm *vm)
{
	struct aggregate *aggregates =
		arena_array(&vm->code.arena, struct aggregate, vm->program->aggregations.count);

	vec_each(aggregation, &vm->program->aggregations)
		aggregate_init(&aggregates[(*aggregation)->index], &vm->code.arena, *aggregation,
			       &vm->aggregation_room);
	return aggregates;
}

static const struct instruction **find_plain_entries(struct bytecode *code,
						     const struct options *options)
{
	const struct instruction **entries =
		arena_array(&code->arena, const struct instruction *, code->entries.count);

	for (size_t i = 0; i < code->entries.count && !options->noshortcuts; i++) {
		const struct instruction *first = &code->instructions.items[code->entries.items[i]];
		const struct instruction *at = first;

		while (at->opcode != DO_END && opcode_infos[at->opcode].kind == OPCODE_PLAIN)
			at++;
		entries[i] = at->opcode == DO_END ? first : NULL;
	}
	return entries;
}

static const struct instruction *plain_entry(const struct vm *vm, const struct enabling *enabling)
{
	return vm->plain_entries[enabling->clause->index];
}

static const struct instruction **find_first_entries(struct vm *vm)
{
	const struct instruction **entries =
		arena_array(&vm->code.arena, const struct instruction *, vm->program->probes.count);

	vec_each(probe, &vm->program->probes)
		if ((*probe)->enablings.count)
			entries[(*probe)->index] = plain_entry(vm, (*probe)->enablings.items);
	return entries;
}

struct vm *vm_create(const struct program *program, struct host *host, struct printer *printer)
{
	struct vm *vm = xcalloc(1, sizeof(*vm));

	vm->program = program;
	vm->speculations.options = vm->options = program->options;
	vm->host = host;
	vm->printer = printer;
	vm->error_probe = program_find_probe(program, PROBE_ERROR);
	bytecode_generate(&vm->code, program);
	vm->key = xmalloc(vm->code.largest_key + 1);
	variables_init(&vm->variables, program, &vm->code);
	memory_init(&vm->memory, &vm->code, host, &vm->fault, vm->options->scratchsize);
	vm->aggregation_room = vm->options->aggsize;
	vm->aggregates = create_aggregates(vm);
	vm->entries = vm->code.entries.items;
	vm->plain_entries = find_plain_entries(&vm->code, vm->options);
	vm->first_entries = find_first_entries(vm);
	vm->has_locals = vm->code.local_registers || vm->code.locals.count;
	loss_init(vm);
	arc4random_buf(vm->random_state, sizeof(vm->random_state));
	return vm;
}

void vm_free(struct vm *vm)
{
	if (!vm)
		return;
	for (size_t i = 0; i < vm->program->aggregations.count; i++)
		aggregate_free(&vm->aggregates[i]);
	changes_free(vm->changes);
	vec_free(&vm->aggregation_drops);
	vec_free(&vm->pending.steps);
	vec_free(&vm->pending.values);
	record_queue_clear(&vm->ring);
	speculations_free(&vm->speculations);
	loss_free(&vm->loss);
	error_log_free(&vm->errors);
	memory_free(&vm->memory);
	variables_free(&vm->variables);
	bytecode_free(&vm->code);
	free(vm->key);
	free(vm);
}

static void describe_fault(struct strbuf *out, const struct fault *fault)
{
	switch (fault->kind) {
	case FAULT_BAD_ADDRESS:
		strbuf_printf(out, "invalid address (0x%" PRIx64 ")", fault->value);
		break;
	case FAULT_BAD_SIZE:
		strbuf_printf(out, "invalid size (0x%" PRIx64 ")", fault->value);
		break;
	case FAULT_BAD_INDEX:
		strbuf_printf(out, "index out of bounds (%" PRId64 ")", fault->value);
		break;
	case FAULT_ILLEGAL_OPERATION:
		strbuf_puts(out, "illegal operation");
		break;
	case FAULT_DIVISION_BY_ZERO:
		strbuf_puts(out, "divide-by-zero");
		break;
	case FAULT_NO_SCRATCH:
		strbuf_puts(out, "out of scratch space");
		break;
	default:
		strbuf_puts(out, fault->reason);
		return;
	}
	if (fault->reason)
		strbuf_printf(out, " (%s)", fault->reason);
}

static void run_clauses(struct vm *vm, const struct enabled_probe *probe, size_t first,
			const int64_t *arguments);

static void handle_fault(struct vm *vm, const struct instruction *failed)
{
	struct clause_record record = vm_current_record(vm);
	const struct clause *clause = vm->enabling->clause;
	struct loc loc = failed->node->loc.file ? failed->node->loc : clause->loc;
	int64_t arguments[FIRING_SLOTS] = {
		0, vm->probe->id, clause->index, loc.line, vm->fault.kind, vm->fault.value,
	};
	STRBUF(message);

	vm_discard_pending(vm);
	vm->pending.repeats = false;
	if (vm->fault.kind == FAULT_NONE)
		return;
	describe_fault(&message, &vm->fault);
	error_log_add(&vm->errors, vm->printer, failed->node,
		      &(struct clause_error){ &record, strbuf_text(&message), failed->action,
					      .loc = loc });
	if (vm->error_probe && vm->probe->id != PROBE_ERROR)
		run_clauses(vm, vm->error_probe, 0, arguments);
}

static void run_clauses(struct vm *vm, const struct enabled_probe *probe, size_t first,
			const int64_t *arguments)
{
	for (size_t i = first; i < probe->enablings.count; i++) {
		const struct enabling *enabling = &probe->enablings.items[i];

		/* exit() stops every clause but END's, and ERROR's for a fault in END. */
		if (vm->has_exited && vm->firing->probe->probe->id != PROBE_END)
			return;
		if (enabling->in_kernel &&
		    (enabling->kernel_sees_all || !vm->firing->missed_by_kernel))
			continue;
		vm->probe = probe->probe;
		vm->arguments = arguments;
		vm->enabling = enabling;

		uint32_t entry = vm->entries[enabling->clause->index];
		const struct instruction *failed =
			vm_execute(vm, &vm->code.instructions.items[entry]);
		bool prints = vm->pending.is_recording;

		memory_end_clause(&vm->memory);
		if (failed)
			handle_fault(vm, failed);
		else if (prints)
			vm_deliver_pending(vm);
		if (vm->loss.has_short_totals && !failed)
			loss_report_totals(vm, prints);
		if (vm->pending.repeats) {
			vm->pending.repeats = false;
			i--;
		}
	}
}

/* From the clause at `next` on. The one before it may have failed. */
static OUT_OF_LINE void finish_firing(struct vm *vm, size_t next, const struct instruction *failed)
{
	const struct firing *firing = vm->memory.firing = vm->firing;

	vm->unread_tokens = NULL;
	vm->repeat_count = 0;
	if (vm->loss.has_happened)
		loss_begin_firing(vm);
	if (failed)
		handle_fault(vm, failed);
	run_clauses(vm, firing->probe, next, firing->slots);
	if (vm->loss.has_happened)
		loss_end_firing(vm);
	if (vm->variables.deleted.count)
		variables_free_deleted(&vm->variables);
	memory_end_firing(&vm->memory);
}

static OUT_OF_LINE void clear_locals(struct vm *vm)
{
	for (uint32_t i = 0; i < vm->code.local_registers; i++)
		vm->code.registers.items[i].bits = 0;
	vec_each(local, &vm->code.locals)
		memset(local->bytes, 0, local->size);
}

/* Most clauses only count or keep a time, and need none of the care that the others get. */
static ALWAYS_INLINE void run_plain_clauses(struct vm *vm, const struct enabled_probe *probe,
					    const struct instruction *entry)
{
	const struct instruction *failed = NULL;
	size_t done = 0;

	while (entry && !probe->enablings.items[done].in_kernel) {
		vm->enabling = &probe->enablings.items[done++];
		failed = vm_execute(vm, entry);
		if (!failed && done == probe->enablings.count)
			return;
		entry = failed ? NULL : plain_entry(vm, &probe->enablings.items[done]);
	}
	finish_firing(vm, done, failed);
}

void vm_fire(struct vm *vm, const struct firing *firing)
{
	const struct enabled_probe *probe = firing->probe;
	/* A probe that was enabled later has no place there. */
	const struct instruction *entry =
		probe->index < vm->program->probes.count ? vm->first_entries[probe->index] : NULL;

	vm->firing = firing;
	vm->probe = probe->probe;
	vm->arguments = firing->slots;
	vm->activity.firings++;
	variables_begin_firing(&vm->variables, firing);
	if (vm->has_locals)
		clear_locals(vm);
	if (vm->has_exited || vm->loss.has_happened || vm->loss.has_short_totals)
		finish_firing(vm, 0, NULL);
	else
		run_plain_clauses(vm, probe, entry);
	vm->firing = NULL;
}

bool vm_has_exited(const struct vm *vm, int *status)
{
	if (status && vm->has_exited)
		*status = vm->exit_status;
	return vm->has_exited;
}

const bool *vm_exit_flag(const struct vm *vm)
{
	return &vm->has_exited;
}

void vm_forget_thread(struct vm *vm, int32_t tid)
{
	variables_forget_thread(&vm->variables, tid);
	if (vm->loss.has_happened)
		loss_move_thread(vm, tid, 0);
}

void vm_renumber_thread(struct vm *vm, int32_t old_tid, int32_t new_tid)
{
	variables_renumber_thread(&vm->variables, old_tid, new_tid);
	if (vm->loss.has_happened && old_tid != new_tid)
		loss_move_thread(vm, old_tid, new_tid);
}

void vm_count_aggregation_drops(struct vm *vm, int32_t cpu, uint64_t count)
{
	vec_each(drops, &vm->aggregation_drops) {
		if (drops->cpu == cpu) {
			drops->count += count;
			return;
		}
	}
	vec_push(&vm->aggregation_drops, (struct cpu_drops){ cpu, count });
}

void vm_merge_row(struct vm *vm, const struct aggregation *aggregation,
		  const union scalar_or_text *keys, uint64_t count, struct int128 value)
{
	char *end = vm->key;

	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct type *type = aggregation->key_types[i];
		autofree char *cut = type->kind == TYPE_STRING
					     ? xstrndup(keys[i].text, longest_string(vm->options))
					     : NULL;

		end = key_append(end, type, cut ? (union scalar_or_text){ .text = cut } : keys[i]);
	}
	vm->activity.merged += count;

	size_t index = aggregation->index, size = end - vm->key;

	if (vm->changes)
		vm->changes->gains[index].has_rough_totals = true;

	bool fits =
		aggregate_add_many(&vm->aggregates[index], vm->key, size, value, (int64_t)count);

	vm->aggregates[index].is_incomplete |= !fits;
	if (!fits ||
	    (vm->changes && !changes_add(vm->changes, index, vm->key, size, value, (int64_t)count)))
		vm_count_aggregation_drops(vm, -1, count);
}

struct aggregate *vm_refreshed(struct vm *vm, const struct aggregation *aggregation)
{
	struct aggregate *aggregate = &vm->aggregates[aggregation->index];
	uint64_t now = vm->firing ? vm->firing->timestamp : 0;

	/* Or what came in between a printa() and a clear() would be thrown away unseen. */
	if (!now || now != aggregate->refreshed_at)
		vm->host->refresh(vm->host, aggregation);
	aggregate->refreshed_at = now;
	return aggregate;
}

struct aggregation_snapshot *
vm_snapshot(struct vm *vm, const struct aggregation *const *aggregations, size_t count)
{
	const struct options *options = vm->options;
	autofree const struct aggregate **aggregates = xcalloc(count, sizeof(*aggregates));

	for (size_t i = 0; i < count; i++)
		aggregates[i] = vm_refreshed(vm, aggregations[i]);
	return snapshot_take(aggregates, count, vm->host,
			     (struct row_order){ options->aggsortkey, options->aggsortrev,
						 options->aggsortkeypos, options->aggsortpos });
}

void vm_keep_changes(struct vm *vm)
{
	vm->changes = changes_create(&vm->code.arena, vm->aggregates,
				     vm->program->aggregations.count, vm->options->aggsize);
}

size_t vm_take_changes(struct vm *vm, struct gains *gains)
{
	vec_each(aggregation, &vm->program->aggregations) {
		const struct aggregate *aggregate = vm_refreshed(vm, *aggregation);
		struct gains *own = &vm->changes->gains[(*aggregation)->index];

		own->divisor = aggregate->divisor;
		own->is_incomplete |= aggregate->is_incomplete;
	}
	return changes_take(vm->changes, gains);
}

struct vm_activity vm_take_activity(struct vm *vm)
{
	struct vm_activity activity = vm->activity;

	vm->activity = (struct vm_activity){ 0 };
	return activity;
}

static void report(struct vm *vm, enum drop_kind kind, int cpu, uint64_t *count, const char *advice)
{
	if (*count)
		vm->printer->drops(vm->printer, kind, cpu, *count, advice);
	*count = 0;
}

void vm_report_drops(struct vm *vm)
{
	error_log_report(&vm->errors, vm->printer);
	vec_each(drops, &vm->aggregation_drops)
		report(vm, DROP_AGGREGATION, drops->cpu, &drops->count, NULL);
	report(vm, DROP_DYNAMIC_VARIABLE, -1, &vm->variables.drops, NULL);
	report(vm, DROP_DYNAMIC_VARIABLE, -1, &vm->loss.discards,
	       "discarded, since lost firings could have changed them");
	report(vm, DROP_STATEMENT, -1, &vm->loss.skips,
	       "they read a variable that lost firings could have changed");
	report(vm, DROP_SPECULATIVE, -1, &vm->speculations.drops, NULL);
	report(vm, DROP_SPECULATION_UNAVAILABLE, -1, &vm->speculations.failures,
	       "no speculative buffer available");
}

void vm_start_afresh(struct vm *vm, struct printer *printer)
{
	vm_report_drops(vm);
	error_log_free(&vm->errors);
	vm->errors = (struct error_log){ 0 };
	record_queue_clear(&vm->ring);
	vm->filled = 0;
	for (size_t i = 0; i < vm->program->aggregations.count; i++) {
		aggregate_truncate(&vm->aggregates[i], vm->host, 0);
		vm->aggregates[i].is_incomplete = vm->loss.at_risk.aggregations[i];
		vm->aggregates[i].was_printed = false;
	}
	vm->printer = printer;
}

void vm_finish(struct vm *vm)
{
	size_t count = vm->program->aggregations.count;
	VEC(struct aggregation_snapshot *) snapshots = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct aggregate *aggregate =
			&vm->aggregates[vm->options->aggsortrev ? count - 1 - i : i];

		if (vm->printer->summary && !aggregate->was_printed)
			vec_push(&snapshots, vm_snapshot(vm, &aggregate->definition, 1));
		else if (vm->changes) /* the last rows may bring drops */
			vm_refreshed(vm, aggregate->definition);
	}
	vm_report_drops(vm);
	if (vm->printer->summary)
		vm->printer->summary(vm->printer, snapshots.items, snapshots.count);
	vec_each(snapshot, &snapshots)
		snapshot_free(*snapshot);
	vec_free(&snapshots);
}
