#include "backend-tracefs/engine/captured_facts.h"

#include "backend-tracefs/process/sampled_tasks.h"
#include "backend-tracefs/providers/fbt/fbt.h"

static int require_nothing(UNUSED struct model *model, UNUSED struct plan *plan,
			   UNUSED enum fact fact, UNUSED bool is_live_only,
			   UNUSED struct diag *diag)
{
	return 0;
}

static const char *answer_frames(UNUSED struct model *model, const struct firing *firing,
				 enum fact fact, UNUSED int64_t index, union scalar_or_text *value)
{
	struct stack_trace stack = firing_ustack(firing);

	if (fact == FACT_UCALLER)
		value->integer = stack.depth > 1 ? stack.frames[1] : 0;
	else
		value->integer = fact == FACT_USTACKDEPTH ? stack.depth : LISTED_ADDRESS_SPACE;
	return NULL;
}

static const char *answer_duration(UNUSED struct model *model, const struct firing *firing,
				   UNUSED enum fact fact, int64_t entered,
				   union scalar_or_text *value)
{
	value->integer = firing->slots[SLOT_DURATION];
	return entered && entered == firing->slots[SLOT_ENTERED]
		       ? NULL
		       : "the text has no times, and this is not the time since this call's entry";
}

static void free_model(struct model *model)
{
	free(model);
}

static void add_model(struct backend *backend, struct model model)
{
	struct model *copy = xmalloc(sizeof(*copy));

	*copy = model;
	copy->require = require_nothing;
	copy->free = free_model;
	backend_add_model(backend, copy);
}

void captured_facts_add(struct backend *backend, const struct recording *recording)
{
	static const enum fact frame_facts[] = { FACT_ADDRESS_SPACE, FACT_UCALLER, FACT_USTACKDEPTH,
						 FACT_COUNT };
	static const enum fact duration_facts[] = { FACT_SINCE_ENTRY, FACT_COUNT };
	const char **lacks = backend->host.lacks;

	lacks[FACT_TIMESTAMP] = recording->lacks.time;
	lacks[FACT_VTIMESTAMP] = recording->lacks.time ?: recording->lacks.cpu;
	lacks[FACT_CPU] = recording->lacks.cpu;
	lacks[FACT_TID] = recording->lacks.tid;
	lacks[FACT_IPL] = recording->lacks.flags;
	if (recording->lacks.time)
		add_model(backend, (struct model){ duration_facts, .answer = answer_duration });
	if (!has_sampled_tasks(backend->system))
		return;
	add_model(backend, (struct model){ frame_facts, .answer = answer_frames });
	backend_add_model(backend, sampled_tasks_create(backend->context.tasks, !lacks[FACT_CPU]));
}

struct symbol_name listed_symbol_at(const struct recording *recording, uint64_t address)
{
	uint64_t index = (address - user_symbol_address(0)) / SYMBOL_ROOM;

	if (index >= recording->user_symbols.count)
		return (struct symbol_name){ 0 };

	const struct listed_symbol *symbol = &recording->user_symbols.items[index];

	return (struct symbol_name){ symbol->module, symbol->function, address % SYMBOL_ROOM };
}
