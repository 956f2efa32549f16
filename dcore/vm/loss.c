#include "dcore/probe/builtin.h"
#include "dcore/vm/machine.h"

void loss_init(struct vm *vm)
{
	struct loss *loss = &vm->loss;

	loss->at_risk = effects_create(vm->program);
	loss->unknown_locals = xcalloc(vm->program->variables.count, sizeof(bool));
	loss->short_totals = xcalloc(vm->program->variables.count, sizeof(bool));
	known_init(&loss->known, &vm->variables, vm->program);
}

void loss_free(struct loss *loss)
{
	effects_free(&loss->at_risk);
	free(loss->unknown_locals);
	free(loss->short_totals);
	known_free(&loss->known);
}

/* Adds the clauses of the probes that suffer any of these kinds of loss. */
static void add_lost_clauses(struct effects *effects, const struct program *program,
			     const uint8_t *losses, unsigned kinds)
{
	autofree bool *is_added = xcalloc(program->clauses.count, sizeof(bool));

	vec_each(probe, &program->probes) {
		vec_each(enabling, &(*probe)->enablings) {
			bool *was_added = &is_added[enabling->clause->index];
			unsigned harmless = enabling->kernel_sees_all ? LOST_RECORDS : 0;

			if (!*was_added && (losses[(*probe)->index] & kinds & ~harmless)) {
				effects_add_clause(effects, enabling->clause);
				*was_added = true;
			}
		}
	}
}

static struct effects effects_of_losses(const struct program *program, const uint8_t *losses)
{
	struct effects effects = effects_create(program);

	add_lost_clauses(&effects, program, losses, MISSED_INTERRUPTS);
	vec_each(variable, &program->variables)
		if ((*variable)->scope == SCOPE_THREAD)
			effects.variables[(*variable)->index] = false;
	add_lost_clauses(&effects, program, losses, LOST_RECORDS | MISSED_HITS);
	return effects;
}

/* A global that only counts is a total, like an aggregation: it lacks the lost firings. */
static bool is_at_risk(const struct effects *effects, const struct variable *variable)
{
	if (variable_is_dynamic(variable))
		return effects->variables[variable->index];
	return variable->scope == SCOPE_GLOBAL && effects->assigned[variable->index];
}

static void mark_totals(struct vm *vm, const struct effects *effects)
{
	for (size_t i = 0; i < vm->program->aggregations.count; i++)
		vm->aggregates[i].is_incomplete |= effects->aggregations[i];
	vec_each(variable, &vm->program->variables)
		if ((*variable)->scope == SCOPE_GLOBAL && effects->variables[(*variable)->index] &&
		    !is_at_risk(effects, *variable))
			vm->loss.has_short_totals = vm->loss.short_totals[(*variable)->index] =
				true;
}

void loss_report_totals(struct vm *vm, bool has_printed)
{
	const struct clause *clause = vm->enabling->clause;

	if (!probe_is_builtin_or_tick(vm->probe) || (!has_printed && clause->predicate))
		return;

	struct effects effects = effects_create(vm->program);

	effects_add(&effects, clause->body);
	vec_each(variable, &vm->program->variables) {
		size_t index = (*variable)->index;

		if (has_printed && vm->loss.short_totals[index] && effects.named[index]) {
			autofree char *text =
				xasprintf("%s is incomplete: firings were lost", (*variable)->name);

			vm->printer->notice(vm->printer, text);
		}
		vm->loss.short_totals[index] &= !effects.assigned[index];
	}
	effects_free(&effects);
}

void vm_note_missed_firings(struct vm *vm)
{
	autofree uint8_t *losses = xcalloc(vm->program->probes.count, sizeof(*losses));

	vec_each(probe, &vm->program->probes)
		losses[(*probe)->index] = probe_is_builtin((*probe)->probe) ? 0 : MISSED_HITS;

	struct effects effects = effects_of_losses(vm->program, losses);

	mark_totals(vm, &effects);
	effects_free(&effects);
}

void vm_note_incomplete(struct vm *vm, const struct aggregation *aggregation)
{
	vm->aggregates[aggregation->index].is_incomplete = true;
}

static void make_unknown(struct vm *vm)
{
	vec_each(variable, &vm->program->variables)
		if (is_at_risk(&vm->loss.at_risk, *variable))
			known_discard(&vm->loss.known, *variable);
}

static void discard_at_risk(struct vm *vm, enum whose whose)
{
	struct loss *loss = &vm->loss;

	vec_each(variable, &vm->program->variables)
		if (is_at_risk(&loss->at_risk, *variable) && variable_is_dynamic(*variable))
			loss->discards += variables_discard(&vm->variables, *variable, whose);
	variables_free_deleted(&vm->variables);
	if (loss->at_risk.speculates)
		speculations_discard(&vm->speculations);
	mark_totals(vm, &loss->at_risk);
}

void vm_set_gap(struct vm *vm, const uint8_t *losses)
{
	struct loss *loss = &vm->loss;

	make_unknown(vm);
	effects_free(&loss->at_risk);
	loss->is_under_way = false;
	for (size_t i = 0; i < vm->program->probes.count; i++)
		loss->is_under_way |= losses[i] != 0;
	loss->has_happened |= loss->is_under_way;
	if (loss->has_happened && vm->code.checked_entries.count)
		vm->entries = vm->code.checked_entries.items;
	loss->at_risk = effects_of_losses(vm->program, losses);
	discard_at_risk(vm, EVERY_THREAD);
}

void loss_begin_firing(struct vm *vm)
{
	memset(vm->loss.unknown_locals, 0, vm->program->variables.count);
	if (vm->loss.is_under_way)
		make_unknown(vm);
}

/* The thread may do its next thing on the CPU whose records are missing. */
void loss_end_firing(struct vm *vm)
{
	if (vm->loss.is_under_way)
		discard_at_risk(vm, CURRENT_THREAD);
}

void loss_move_thread(struct vm *vm, int32_t tid, int32_t new_tid)
{
	struct known *known = &vm->loss.known;

	known_start_thread(known, tid);
	vec_each(variable, &vm->program->variables)
		if (new_tid && (*variable)->scope == SCOPE_THREAD &&
		    known->discarded[(*variable)->index])
			known_discard_in(known, *variable, new_tid);
}

void loss_note_assignment(struct vm *vm, const struct variable *variable, struct key key)
{
	if (variable->scope == SCOPE_CLAUSE)
		vm->loss.unknown_locals[variable->index] = false;
	else
		known_assign(&vm->loss.known, variable, key);
}

bool loss_has_spared(struct vm *vm, const struct variable *variable, struct key key)
{
	return variable->scope == SCOPE_CLAUSE ? !vm->loss.unknown_locals[variable->index]
					       : is_known(&vm->loss.known, variable, key);
}

static void skip_write(struct vm *vm, const struct effects *skipped,
		       const struct variable *variable)
{
	struct loss *loss = &vm->loss;

	if (variable->scope == SCOPE_CLAUSE)
		loss->unknown_locals[variable->index] |= skipped->variables[variable->index];
	if (!is_at_risk(skipped, variable))
		return;
	if (variable_is_dynamic(variable))
		loss->discards += variables_discard(&vm->variables, variable, CURRENT_THREAD);
	if (variable->scope == SCOPE_THREAD)
		known_discard_in(&loss->known, variable, vm->variables.current_id);
	else
		known_discard(&loss->known, variable);
}

/* A this-> variable that is unknown has cost nothing until something reads it. */
static bool outlasts_firing(const struct program *program, const struct effects *effects)
{
	vec_each(variable, &program->variables)
		if (effects->variables[(*variable)->index] && (*variable)->scope != SCOPE_CLAUSE)
			return true;
	return effects->records || memchr(effects->aggregations, true, program->aggregations.count);
}

const struct instruction *loss_skip_statement(struct vm *vm, const struct instruction *read)
{
	struct effects skipped = effects_create(vm->program);
	const struct instruction *next = read;

	if (read->action)
		effects_add(&skipped, vm->enabling->clause->body->operands[read->action - 1]);
	else
		effects_add_clause(&skipped, vm->enabling->clause);
	vec_each(variable, &vm->program->variables)
		skip_write(vm, &skipped, *variable);
	mark_totals(vm, &skipped);
	vm->loss.skips += !read->action || outlasts_firing(vm->program, &skipped);
	vm->pending.is_withheld |= skipped.records;
	vm->pending.is_recording |= skipped.records;
	vm->pending.values.count = 0;
	effects_free(&skipped);
	while ((!read->action || next->action == read->action) && next->opcode != DO_END)
		next++;
	return next;
}
