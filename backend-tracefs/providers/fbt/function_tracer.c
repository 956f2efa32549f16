/* function_tracer.c - fbt probes from the function and graph tracers, which take any number. */
#include <sys/param.h>

#include "backend-tracefs/capture/bystanders.h"
#include "backend-tracefs/providers/fbt/fprobes.h"
#include "backend-tracefs/tracefs/pid_list.h"

enum {
	MOST_NAMES = 256
};

/* One kind of the tracer's records. */
struct edge_listener {
	struct traced_functions *functions;
	struct fprobe *fprobe; /* which fires the probes that read values; or NULL */
	const struct capture *address;
	const struct capture *overrun; /* of returns: calls nested too deeply to follow */
	struct table *overruns;	       /* by thread */
};

static void on_edge(void *context, const struct hit *hit)
{
	struct edge_listener *listener = context;

	if (plan_is_own_thread(hit->run->plan, hit->tid) && !(hit->flags & IN_INTERRUPT))
		return;

	const struct traced_probe *first =
		traced_probes_at(listener->functions, hit_value(hit, listener->address));

	if (first && first->has_values)
		fprobe_expect(listener->fprobe, hit, first);
	else if (first)
		traced_probes_fire(listener->functions, first, hit);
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

/* The longest start that all their names have. */
static int common_length(const enabled_probe_list *probes)
{
	const char *first = probes->items[0]->probe->function;
	int common = (int)strlen(first);

	vec_each(probe, probes)
		while (strncmp(first, (*probe)->probe->function, common) != 0)
			common--;
	return common;
}

/* What else it lets through fires no probe. */
static char *common_pattern(const enabled_probe_list *probes)
{
	return xasprintf("%.*s*", common_length(probes), probes->items[0]->probe->function);
}

static int listen_to_edge(struct plan *plan, struct instance *instance,
			  const enabled_probe_list *probes, enum fbt_edge edge, const char *event,
			  struct diag *diag)
{
	struct loc loc = probe_loc(probes->items[0]);
	struct tap *tap = plan_tap(plan, TRACEPOINT("ftrace", event), loc, diag);

	if (!tap)
		return -1;

	struct edge_listener *listener = arena_new(&plan->arena, struct edge_listener);

	*listener = (struct edge_listener){
		.functions = traced_functions_create(plan, probes, edge),
		.address = tap_field(tap, strcmp(event, "function") ? "func" : "ip"),
		.overrun = edge == FBT_RETURN ? tap_field(tap, "overrun") : NULL,
		.overruns = plan_table(plan, sizeof(uint64_t)),
	};
	tap->tracer_instance = instance;
	tap_listen(tap, (struct listener){ edge == FBT_RETURN ? on_graph_return : on_edge,
					   .context = listener });
	if (!listener->functions->value_slots)
		return 0;

	autofree char *pattern = common_pattern(probes);
	struct fprobe_request request = {
		instance, pattern, edge, listener->functions->value_slots, listener->functions, loc
	};

	listener->fprobe = fprobe_plan(plan, &request, diag);
	return listener->fprobe ? 0 : -1;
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

/* Many become one pattern. */
static void list_names(const enabled_probe_list *probes, struct strbuf *filter)
{
	if (probes->count > MOST_NAMES) {
		autofree char *pattern = common_pattern(probes);

		strbuf_puts(filter, pattern);
		return;
	}
	vec_each(probe, probes)
		strbuf_printf(filter, "%s ", (*probe)->probe->function);
}

/*
 * A pid list changes over a little before the switch of threads does, and so hides a few of the
 * scheduler's functions. That is worth it only where the other threads would flood the buffers.
 */
static enum thread_scope scope_of_probes(struct plan *plan, const enabled_probe_list *probes)
{
	if (!plan->find_scope || probes->count <= (uint64_t)plan->program->options->maxkprobes)
		return ANY_THREAD;

	autofree bool *is_judged = xcalloc(plan->program->clauses.count, sizeof(*is_judged));
	enum thread_scope widest = TARGET_THREADS;

	vec_each(probe, probes) {
		vec_each(enabling, &(*probe)->enablings) {
			const struct clause *clause = enabling->clause;
			enum thread_scope scope =
				is_judged[clause->index] ? widest : plan->find_scope(plan, clause);

			is_judged[clause->index] = true;
			widest = MIN(widest, scope);
		}
	}
	return widest;
}

/* To read a page of records takes more calls than a page holds. Old kernels have no such list. */
static void hide_tracer(struct plan *plan, const struct instance *instance)
{
	const int32_t threads[] = { plan->tracer_pid, plan->viewer_tid, plan->watermark_tid };
	autofree char *path = xasprintf("%s/" FUNCTION_PID_LIST, instance->path);
	STRBUF(ids);

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		if (threads[i])
			strbuf_printf(&ids, "%d ", threads[i]);
	steps_add(&plan->steps, PHASE_ENABLE,
		  (struct step){ STEP_WRITE, path, strbuf_text(&ids), .may_be_refused = true });
}

static int listen_to_tracer(struct plan *plan, struct instance *instance,
			    const enabled_probe_list *probes, bool is_graph, struct diag *diag)
{
	if (!is_graph)
		return listen_to_edge(plan, instance, probes, FBT_ENTRY, "function", diag);
	if (listen_to_edge(plan, instance, probes, FBT_ENTRY, "funcgraph_entry", diag) < 0)
		return -1;
	return listen_to_edge(plan, instance, probes, FBT_RETURN, "funcgraph_exit", diag);
}

int function_tracer_plan(struct plan *plan, const enabled_probe_list *probes, struct diag *diag)
{
	/* Its records name a function only by address. */
	if (!fbt_addresses_are_shown(plan->system))
		return diag_error(
			diag, probe_loc(probes->items[0]), NULL,
			"tracing this many functions needs the addresses in /proc/kallsyms: run as "
			"root, with the sysctl kernel.kptr_restrict below 2");

	enum thread_scope scope = scope_of_probes(plan, probes);
	bool is_for_target = scope == TARGET_THREADS, is_graph = false;

	if (is_for_target && bystanders_plan_for_functions(plan, diag) < 0)
		return -1;

	struct instance *instance =
		plan_instance(plan, is_for_target ? TARGET_INSTANCE : "functions");
	STRBUF(filter);

	vec_each(probe, probes)
		is_graph |= fbt_probe_of((*probe)->probe)->edge == FBT_RETURN ||
			    fbt_reads_values(plan, *probe);
	if (listen_to_tracer(plan, instance, probes, is_graph, diag) < 0)
		return -1;
	(system_has(plan->system, FEATURE_FUNCTION_LINES) ? list_lines : list_names)(probes,
										     &filter);
	instance->has_records = true;
	if (scope != ANY_THREAD)
		hide_tracer(plan, instance);
	plan_write(plan, PHASE_ENABLE, instance, "set_ftrace_filter", strbuf_text(&filter));
	plan_write(plan, PHASE_ENABLE, instance, "current_tracer",
		   is_graph ? "function_graph" : "function");
	return 0;
}
