#include "backend-tracefs/providers/program/tail_graph.h"

#include "backend-tracefs/user/go.h"

struct tail_graph {
	struct linkage linkage;
	struct return_sites return_sites;
	struct table functions; /* by file and address */
	struct arena arena;
};

typedef VEC(struct tail_function *) function_list;

static struct tail_function *function_at(struct tail_graph *graph, const struct linked_file *file,
					 struct code_range body)
{
	const uint64_t key[] = { (uintptr_t)file, body.start };
	bool is_new;
	struct tail_function *function = table_insert(&graph->functions, key, sizeof(key), &is_new);
	struct function_code code;

	if (!is_new)
		return function;
	function->module = &file->module;
	function->is_sound = function_decode(file->module.object, body, &code);
	function->body = code.body;
	function->cold = code.cold;
	function->exits = arena_array(&graph->arena, struct tail_exit, code.exits.count);
	vec_each(exit, &code.exits)
		function->exits[function->exit_count++].exit = *exit;
	function_code_free(&code);
	return function;
}

/*
 * One that calls others can be left by an exception, so its start must show when a new call
 * begins. Go moves its stacks during calls.
 */
static bool can_follow(struct tail_function *function)
{
	if (function->is_judged || !function->is_sound)
		return function->can_follow;

	struct object *object = function->module->object;
	uint64_t start = function->body.start;
	transfer_list transfers = { 0 };
	bool loops_to_start = false;

	function->is_judged = function->is_leaf = true;
	list_transfers(object, function->body, &transfers);
	list_transfers(object, function->cold, &transfers);
	vec_each(transfer, &transfers) {
		function->is_leaf &= !transfer->is_call;
		loops_to_start |= !transfer->is_call && transfer->target == start;
	}
	vec_free(&transfers);
	function->can_follow =
		function->is_leaf || (!loops_to_start && !function_is_go(object, start) &&
				      instruction_can_be_probed(object, start));
	for (size_t i = 0; i < function->exit_count; i++)
		function->can_follow &= function->exits[i].exit.can_probe;
	return function->can_follow;
}

static void find_targets(struct tail_graph *graph, struct linked_file *file, struct tail_exit *exit)
{
	linked_address_list places = { 0 };
	function_list targets = { 0 };

	linkage_resolve(&graph->linkage, file, exit->exit.target, exit->exit.slot, &places);
	vec_each(place, &places) {
		struct code_range body =
			function_around(place->file->module.object, place->address);
		struct tail_function *target =
			body.size ? function_at(graph, place->file, body) : NULL;

		if (!target || !can_follow(target))
			break;
		vec_push(&targets, target);
		exit->skips_start = place->address != body.start;
	}
	if (targets.count == places.count) {
		exit->target_count = targets.count;
		exit->targets = arena_copy(&graph->arena, targets.items,
					   targets.count * sizeof(*targets.items));
	}
	vec_free(&targets);
	vec_free(&places);
}

/* Adds the targets of one function on the way. Returns false if a jump of it has none. */
static bool reach_from(struct tail_graph *graph, struct tail_function *first,
		       struct tail_function *function, struct table *seen)
{
	struct linked_file *file = linkage_file(&graph->linkage, function->module);
	bool is_followed = true, is_new;

	for (struct tail_exit *exit = function->exits;
	     exit < function->exits + function->exit_count; exit++) {
		if (exit->exit.kind == EXIT_RETURN || exit->exit.is_switch)
			continue;
		if (!function->has_targets)
			find_targets(graph, file, exit);
		is_followed &= exit->target_count > 0;
		for (size_t i = 0; i < exit->target_count; i++) {
			table_insert(seen, &exit->targets[i], sizeof(*exit->targets), &is_new);
			if (is_new)
				vec_push(&first->reached, exit->targets[i]);
		}
	}
	function->has_targets = true;
	return is_followed;
}

static struct tail_graph *graph_of(struct program_provider *provider)
{
	if (provider->tail_graph)
		return provider->tail_graph;

	struct tail_graph *graph = provider->tail_graph = xcalloc(1, sizeof(*graph));

	linkage_init(&graph->linkage, provider);
	return_sites_init(&graph->return_sites, &graph->linkage);
	graph->functions = TABLE_OF(struct tail_function);
	return graph;
}

const struct tail_function *tail_graph_function(struct program_provider *provider,
						const struct module *module, struct code_range body)
{
	struct tail_graph *graph = graph_of(provider);

	return function_at(graph, linkage_file(&graph->linkage, module), body);
}

const struct tail_function *tail_graph_explore(struct program_provider *provider,
					       const struct module *module, struct code_range body)
{
	struct tail_graph *graph = graph_of(provider);
	struct linked_file *file = linkage_file(&graph->linkage, module);
	struct tail_function *function = function_at(graph, file, body);
	struct table seen = TABLE_OF(char);

	if (function->is_explored)
		return function;
	function->is_explored = true;

	bool is_followed = reach_from(graph, function, function, &seen);

	for (size_t i = 0; i < function->reached.count; i++)
		is_followed &= reach_from(graph, function, function->reached.items[i], &seen);
	table_free(&seen);
	if (!is_followed && !function_is_go(module->object, body.start))
		return_sites_find(&graph->return_sites, (struct linked_address){ file, body.start },
				  &function->return_sites);
	return function;
}

void tail_graph_free(struct tail_graph *graph)
{
	struct tail_function *function;

	if (!graph)
		return;
	table_each(function, &graph->functions) {
		vec_free(&function->reached);
		vec_free(&function->return_sites);
	}
	table_free(&graph->functions);
	return_sites_free(&graph->return_sites);
	linkage_free(&graph->linkage);
	arena_free(&graph->arena);
	free(graph);
}
