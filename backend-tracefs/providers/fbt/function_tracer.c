/* function_tracer.c - fbt probes from the function and graph tracers, which take any number. */
#include "backend-tracefs/providers/fbt/fbt.h"

enum {
	MOST_NAMES = 256
};

/* One kind of the tracer's records. */
struct edge_listener {
	struct system *system;
	const struct capture *address;
	const struct capture *overrun; /* of returns: calls nested too deeply to follow */
	struct table *by_name;	       /* "module`function" */
	struct table *by_address;
	struct table *overruns; /* by thread */
	struct firing firing;
};

static char *full_name(const char *module, const char *function)
{
	return xasprintf("%s`%s", module, function);
}

static const struct enabled_probe *probe_at(struct edge_listener *listener, uint64_t address)
{
	bool is_new;
	const struct enabled_probe **probe =
		table_insert(listener->by_address, &address, sizeof(address), &is_new);

	if (!is_new)
		return *probe;

	const struct kernel_symbol *symbol =
		kernel_symbols_at(system_symbols(listener->system), address);
	autofree char *name = symbol ? full_name(symbol->module, symbol->name) : NULL;
	const struct enabled_probe **named =
		name ? table_find(listener->by_name, name, strlen(name)) : NULL;

	return *probe = named ? *named : NULL;
}

static void on_edge(void *context, const struct hit *hit)
{
	struct edge_listener *listener = context;
	struct firing *firing = &listener->firing;

	if (plan_is_own_thread(hit->run->plan, hit->tid) && !(hit->flags & IN_INTERRUPT))
		return;
	firing->probe = probe_at(listener, hit_value(hit, listener->address));
	firing->timestamp = hit->timestamp;
	firing->cpu = hit->cpu;
	firing->tid = hit->tid;
	firing->slots[SLOT_FLAGS] = hit->flags;
	if (firing->probe)
		run_fire(hit->run, firing);
}

/* A thread's count of calls that were too deep only grows. Each hid an entry and a return. */
void graph_count_overrun(struct table *known, const struct hit *hit, const struct capture *overrun)
{
	uint64_t count = hit_value(hit, overrun);

	if (!count)
		return;

	uint64_t *last = table_insert(known, &hit->tid, sizeof(hit->tid), NULL);

	if (count != *last)
		run_lose_firing(hit->run, FTRACE_BUFFERS);
	hit->run->missed_count += 2 * (count >= *last ? count - *last : count);
	*last = count;
}

static void on_graph_return(void *context, const struct hit *hit)
{
	struct edge_listener *listener = context;

	graph_count_overrun(listener->overruns, hit, listener->overrun);
	on_edge(context, hit);
}

static int listen_to_edge(struct plan *plan, struct instance *instance,
			  const enabled_probe_list *probes, enum fbt_edge edge, const char *event,
			  struct diag *diag)
{
	struct tap *tap =
		plan_tap(plan, TRACEPOINT("ftrace", event), probe_loc(probes->items[0]), diag);

	if (!tap)
		return -1;

	struct edge_listener *listener = arena_new(&plan->arena, struct edge_listener);

	*listener = (struct edge_listener){
		.system = plan->system,
		.address = tap_field(tap, strcmp(event, "function") ? "func" : "ip"),
		.overrun = edge == FBT_RETURN ? tap_field(tap, "overrun") : NULL,
		.by_name = plan_table(plan, sizeof(const struct enabled_probe *)),
		.by_address = plan_table(plan, sizeof(const struct enabled_probe *)),
		.overruns = plan_table(plan, sizeof(uint64_t)),
	};
	vec_each(probe, probes) {
		if (fbt_probe_of((*probe)->probe)->edge != edge)
			continue;

		autofree char *name = full_name((*probe)->probe->module, (*probe)->probe->function);

		*(const struct enabled_probe **)table_insert(listener->by_name, name, strlen(name),
							     NULL) = *probe;
	}
	tap->tracer_instance = instance;
	tap_listen(tap, (struct listener){ edge == FBT_RETURN ? on_graph_return : on_edge,
					   .context = listener });
	return 0;
}

bool fbt_addresses_are_shown(struct system *system)
{
	const struct kernel_symbol *start =
		kernel_symbols_find(system_symbols(system), NULL, "_stext");

	return start && start->address;
}

/* The kernel searches its whole list for a name, but goes straight to a line. */
static void list_lines(const enabled_probe_list *probes, struct strbuf *filter)
{
	struct table listed = TABLE_OF(char);

	vec_each(probe, probes) {
		const struct fbt_function *function = fbt_probe_of((*probe)->probe)->function;
		bool is_new;

		table_insert(&listed, &function->line, sizeof(function->line), &is_new);
		for (; function && is_new; function = function->twin)
			strbuf_printf(filter, "%u ", function->line);
	}
	table_free(&listed);
}

/* Many become one pattern, their common start. What else that lets through fires no probe. */
static void list_names(const enabled_probe_list *probes, struct strbuf *filter)
{
	const char *first = probes->items[0]->probe->function;
	int common = (int)strlen(first);

	vec_each(probe, probes) {
		while (strncmp(first, (*probe)->probe->function, common) != 0)
			common--;
		if (probes->count <= MOST_NAMES)
			strbuf_printf(filter, "%s ", (*probe)->probe->function);
	}
	if (probes->count > MOST_NAMES)
		strbuf_printf(filter, "%.*s*", common, first);
}

int function_tracer_plan(struct plan *plan, const enabled_probe_list *probes, struct diag *diag)
{
	/* Its records name a function only by address. */
	if (!fbt_addresses_are_shown(plan->system))
		return diag_error(
			diag, probe_loc(probes->items[0]), NULL,
			"tracing this many functions needs the addresses in /proc/kallsyms: run as "
			"root, with the sysctl kernel.kptr_restrict below 2");

	struct instance *instance = plan_instance(plan, "functions");
	bool has_returns = false;
	STRBUF(filter);

	vec_each(probe, probes)
		has_returns |= fbt_probe_of((*probe)->probe)->edge == FBT_RETURN;
	(system_has(plan->system, FEATURE_FUNCTION_LINES) ? list_lines : list_names)(probes,
										     &filter);
	instance->has_records = true;
	plan_write(plan, PHASE_ENABLE, instance, "set_ftrace_filter", strbuf_text(&filter));
	plan_write(plan, PHASE_ENABLE, instance, "current_tracer",
		   has_returns ? "function_graph" : "function");
	if (!has_returns)
		return listen_to_edge(plan, instance, probes, FBT_ENTRY, "function", diag);
	if (listen_to_edge(plan, instance, probes, FBT_ENTRY, "funcgraph_entry", diag) < 0)
		return -1;
	return listen_to_edge(plan, instance, probes, FBT_RETURN, "funcgraph_exit", diag);
}
