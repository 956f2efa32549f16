#include "backend-tracefs/providers/fbt/traced_functions.h"

#include "backend-tracefs/capture/extractor.h"

static char *full_name(const char *module, const char *function)
{
	return xasprintf("%s`%s", module, function);
}

static void add_probe(struct traced_functions *functions, struct plan *plan,
		      const struct enabled_probe *probe)
{
	autofree char *name = full_name(probe->probe->module, probe->probe->function);
	const struct traced_probe **first =
		table_insert(functions->by_name, name, strlen(name), NULL);
	struct traced_probe added = { probe, fbt_reads_values(plan, probe), *first };

	if (added.has_values)
		functions->value_slots |= probe_slots(plan, probe);
	added.has_values |= added.next && added.next->has_values;
	*first = arena_copy(&plan->arena, &added, sizeof(added));
}

struct traced_functions *
traced_functions_create(struct plan *plan, const enabled_probe_list *probes, enum fbt_edge edge)
{
	struct traced_functions *functions = arena_new(&plan->arena, struct traced_functions);

	functions->system = plan->system;
	functions->by_name = plan_table(plan, sizeof(const struct traced_probe *));
	functions->by_address = plan_table(plan, sizeof(const struct traced_probe *));
	if (edge == FBT_RETURN)
		functions->firing.slots[0] = UNKNOWN_RETURN_OFFSET;
	for (size_t i = probes->count; i-- > 0;)
		if (fbt_probe_of(probes->items[i]->probe)->edge == edge)
			add_probe(functions, plan, probes->items[i]);
	return functions;
}

const struct traced_probe *traced_probes_at(struct traced_functions *functions, uint64_t address)
{
	bool is_new;
	const struct traced_probe **first =
		table_insert(functions->by_address, &address, sizeof(address), &is_new);

	if (!is_new)
		return *first;

	const struct kernel_symbol *symbol =
		kernel_symbols_at(system_symbols(functions->system), address);
	autofree char *name = symbol ? full_name(symbol->module, symbol->name) : NULL;
	const struct traced_probe **named =
		name ? table_find(functions->by_name, name, strlen(name)) : NULL;

	return *first = named ? *named : NULL;
}

void traced_probes_fire(struct traced_functions *functions, const struct traced_probe *first,
			const struct hit *hit)
{
	struct firing *firing = &functions->firing;

	firing->timestamp = hit->timestamp;
	firing->cpu = hit->cpu;
	firing->tid = hit->tid;
	firing->slots[SLOT_FLAGS] = hit->flags;
	for (const struct traced_probe *each = first; each; each = each->next) {
		firing->probe = each->probe;
		run_fire(hit->run, firing);
	}
}
