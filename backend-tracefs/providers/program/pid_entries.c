#include "backend-tracefs/providers/program/pid_entries.h"

struct entry {
	struct extractor *extractor;
	struct table
		*rounds; /* the set of those that are about to begin; NULL if there is no loop */
	const struct capture *stack_pointer;
	uint64_t gap_count; /* the run's, at the last hit */
};

struct back_jump {
	struct entry *entry;
	uint32_t condition;
	const struct capture *tested, *stack_pointer;
};

/* A signal's handler may call the function between the jump and the round. */
struct round {
	int64_t tid;
	uint64_t stack_pointer;
};

/* Among lost records may be a jump back, or the round that followed one. */
static bool is_in_step(struct entry *entry, struct run *run)
{
	if (entry->gap_count == run->gap_count)
		return true;
	entry->gap_count = run->gap_count;
	table_free(entry->rounds);
	return false;
}

static void on_back_jump(void *context, const struct hit *hit)
{
	const struct back_jump *jump = context;
	struct round round = { hit->tid, hit_value(hit, jump->stack_pointer) };

	is_in_step(jump->entry, hit->run);
	if (!jump->tested ||
	    instruction_set_native()->is_taken(jump->condition, hit_value(hit, jump->tested)))
		table_insert(jump->entry->rounds, &round, sizeof(round), NULL);
}

static bool is_call(struct entry *entry, const struct hit *hit)
{
	struct round round = { hit->tid, hit_value(hit, entry->stack_pointer) };

	if (!is_in_step(entry, hit->run)) {
		run_count_drops(hit->run, "records were lost during a call or a wait", 1);
		return false;
	}

	void *announced = table_find(entry->rounds, &round, sizeof(round));

	if (announced)
		table_remove(entry->rounds, announced);
	return !announced;
}

static void on_entry(void *context, const struct hit *hit)
{
	struct entry *entry = context;

	if (!entry->rounds || is_call(entry, hit))
		run_fire(hit->run, extractor_firing(entry->extractor, hit));
}

static void watch_back_jump(struct plan *plan, const struct enabled_probe *probe,
			    struct entry *entry, uint64_t address, struct diag *diag)
{
	const struct module *module = &pid_probe_of(probe)->base.module;
	struct tap *tap = plan_program_tap(plan, module, address, 0, probe_loc(probe), diag);
	struct instruction found;

	if (!tap || !instruction_decode(module->object, address, &found))
		return;

	struct back_jump *jump = arena_new(&plan->arena, struct back_jump);

	*jump = (struct back_jump){ entry, found.condition,
				    .tested = found.tested ? tap_fetch(tap, found.tested) : NULL };
	jump->stack_pointer = tap_fetch(tap, REGISTER("sp"));
	tap_listen(tap, (struct listener){ on_back_jump, .context = jump });
	if (entry->rounds)
		return;
	entry->rounds = plan_table(plan, sizeof(char));
	entry->stack_pointer = tap_fetch(extractor_tap(entry->extractor), REGISTER("sp"));
}

void pid_entry_listen(struct plan *plan, const struct enabled_probe *probe,
		      struct extractor *extractor, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	struct entry *entry = arena_new(&plan->arena, struct entry);
	transfer_list jumps = { 0 };

	entry->extractor = extractor;
	tap_listen(extractor_tap(extractor), (struct listener){ on_entry, .context = entry });
	if (own->begins_loop)
		list_back_jumps(own->base.module.object, own->body, own->address, &jumps);
	vec_each(jump, &jumps)
		watch_back_jump(plan, probe, entry, jump->address, diag);
	vec_free(&jumps);
}
