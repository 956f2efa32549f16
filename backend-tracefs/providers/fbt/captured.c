/*
 * captured.c - fbt probes from another tool's capture: its function, graph and kprobe events.
 *
 * A function has a probe if the capture shows it running. Several events may show the same call,
 * so each probe takes its firings from one alone.
 */
#include <inttypes.h>

#include "backend-tracefs/capture/extractor.h"
#include "backend-tracefs/names/copies.h"
#include "backend-tracefs/providers/fbt/fbt.h"
#include "backend-tracefs/providers/providers.h"
#include "backend-tracefs/tracefs/live_catalog.h"
#include "dcore/base/text.h"

/* A kprobe on a function lies after its landing pad, where it has one. */
enum {
	LANDING_PAD_SIZE = 4,
	RESULT_SLOT = 1
};

/* An event that marks one edge of functions. */
struct marker {
	const struct event_format *event;
	const struct event_field *address;
	enum fbt_edge edge;
	bool is_kprobe;	     /* so it is on one function, and perhaps not at its start */
	struct table probes; /* of struct captured_probe *, by address; NULL if another serves it */
};

struct captured_probe {
	struct probe probe;
	struct marker *marker;
	const struct kernel_symbol *symbol;
	struct extractor *extractor; /* if it is enabled */
};

struct captured_provider {
	struct kernel_provider base;
	struct provider_context *context;
	struct arena arena;
	bool has_searched;
	VEC(struct marker *) markers;
	struct table by_title;
	VEC(struct captured_probe *) probes;
};

struct search {
	struct captured_provider *provider;
	struct marker *marker;
};

struct listening {
	const struct marker *marker;
	const struct capture *address, *overrun;
	struct table *overruns;
};

static struct captured_provider *captured_of(struct provider *provider)
{
	return CONTAINER_OF(provider, struct captured_provider, base.provider);
}

static struct captured_probe *probe_at(struct search *search, uint64_t address)
{
	struct captured_provider *provider = search->provider;
	struct marker *marker = search->marker;
	const struct kernel_symbol *symbol =
		kernel_symbols_at(system_symbols(provider->context->system), address);

	if (marker->is_kprobe && (!symbol || address - symbol->address > LANDING_PAD_SIZE))
		return NULL;

	/* A function that has no symbol goes by its address. */
	const char *module = symbol ? symbol->module : "";
	const char *function =
		symbol ? symbol->name : arena_printf(&provider->arena, "%#" PRIx64, address);
	autofree char *title = xasprintf("%s`%s:%d", module, function, marker->edge);
	struct captured_probe *probe =
		table_insert(&provider->by_title, title, strlen(title), NULL);

	if (!probe->marker) {
		*probe = (struct captured_probe){ { 0, &provider->base.provider, "fbt", module,
						    function, fbt_edge_name(marker->edge) },
						  marker,
						  .symbol = symbol };
		vec_push(&provider->probes, probe);
	}
	return probe->marker == marker ? probe : NULL;
}

static bool note_address(void *context, const struct record *record)
{
	struct search *search = context;
	struct marker *marker = search->marker;
	uint64_t address = event_field_value(marker->address, record->data);
	bool is_new;
	struct captured_probe **probe =
		table_insert(&marker->probes, &address, sizeof(address), &is_new);

	if (is_new)
		*probe = probe_at(search, address);
	return !marker->is_kprobe;
}

static void search_event(struct captured_provider *provider, const struct event_format *event,
			 const char *field, enum fbt_edge edge)
{
	struct system *system = provider->context->system;
	const struct event_field *address = event ? event_field_find(event, field) : NULL;

	if (!address || address->storage != FIELD_SCALAR)
		return;

	struct marker marker = { event, address, edge, text_starts_with(field, "__probe"),
				 TABLE_OF(struct captured_probe *) };
	struct search search = { provider, arena_copy(&provider->arena, &marker, sizeof(marker)) };

	vec_push(&provider->markers, search.marker);
	system->ops->preview_records(system, event, note_address, &search);
}

static int compare_probes(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return strcmp(a->module, b->module) ?: strcmp(a->function, b->function) ?: strcmp(a->name, b->name);
}

/* Those that can carry the most come first. dtracefs's own kprobes were filtered for their script.
 */
static void find_probes(struct captured_provider *provider)
{
	struct system *system = provider->context->system;
	event_name_list events = { 0 };
	DIAG(ignored);

	provider->has_searched = true;
	system->kernel.events->list(system->kernel.events, "*", &events, &ignored);
	vec_each(name, &events) {
		const struct event_format *event =
			text_starts_with(name->system, RUN_PREFIX)
				? NULL
				: system_event(system, name->system, name->name);

		search_event(provider, event, "__probe_ip", FBT_ENTRY);
		search_event(provider, event, "__probe_func", FBT_RETURN);
	}
	vec_free(&events);
	search_event(provider, system_event(system, "ftrace", "funcgraph_entry"), "func",
		     FBT_ENTRY);
	search_event(provider, system_event(system, "ftrace", "funcgraph_exit"), "func",
		     FBT_RETURN);
	search_event(provider, system_event(system, "ftrace", "function"), "ip", FBT_ENTRY);
	if (provider->probes.count)
		qsort(provider->probes.items, provider->probes.count,
		      sizeof(*provider->probes.items), compare_probes);
	for (size_t i = 0; i < provider->probes.count; i++)
		provider->probes.items[i]->probe.id = FIRST_FBT_ID + i;
}

static int explain_absence(const struct captured_provider *provider,
			   const struct probe_description *description, struct diag *diag)
{
	const char *function = *description->function ? description->function : "*";

	if (provider->markers.count &&
	    !kernel_symbols_get(system_symbols(provider->context->system), 0))
		return diag_error(diag, description->loc, "D_PDESC_ZERO",
				  "the recording has no kernel symbols, so its functions are known "
				  "only by address (-lP fbt lists them)");
	diag_error(diag, description->loc, "D_PDESC_ZERO", "the recording shows no %s of %s",
		   strcmp(description->name, "return") ? "call" : "return",
		   *description->function ? description->function : "any kernel function");
	diag_note(diag, NO_LOC, "record it with \"trace-cmd record -p function_graph -l '%s'\"",
		  function);
	return -1;
}

static int match(struct provider *base, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct captured_provider *provider = captured_of(base);
	size_t before = matches->count;

	if ((!probe_part_matches(description->name, fbt_edge_name(FBT_ENTRY)) &&
	     !probe_part_matches(description->name, fbt_edge_name(FBT_RETURN))) ||
	    !provider_is_asked(provider->context, "fbt", description, diag))
		return diag_failed(diag) ? -1 : 0;
	if (!provider->has_searched)
		find_probes(provider);
	vec_each(each, &provider->probes) {
		const struct probe *probe = &(*each)->probe;

		if (probe_part_matches(description->name, probe->name) &&
		    probe_part_matches(description->function, probe->function) &&
		    fbt_matches_module(description->module, probe->module))
			vec_push(matches, probe);
	}
	if (matches->count > before || strcmp(description->provider, "fbt") != 0 ||
	    provider->context->system->options->zdefs)
		return 0;
	return explain_absence(provider, description, diag);
}

static const struct signature *signature(UNUSED struct provider *provider,
					 UNUSED const struct probe *probe, UNUSED struct diag *diag)
{
	static const struct signature untyped = {
		.untyped_reason =
			"the recording holds no kernel types ('dtracefs --record' saves them)"
	};

	return &untyped;
}

/* As in a live run, the stack begins at the caller. A trampoline, with no name, may come first. */
static void drop_own_frame(struct system *system, const struct captured_probe *probe,
			   struct stack_trace *stack)
{
	for (size_t i = 0; i < stack->depth && i < 2; i++) {
		const struct kernel_symbol *symbol =
			kernel_symbols_at(system_symbols(system), stack->frames[i]);

		if (symbol && symbol == probe->symbol)
			*stack =
				(struct stack_trace){ stack->frames + i + 1, stack->depth - i - 1 };
		if (symbol)
			return;
	}
}

static void on_marker(void *context, const struct hit *hit)
{
	const struct listening *listening = context;
	uint64_t address = hit_value(hit, listening->address);
	struct captured_probe *const *probe =
		table_find(&listening->marker->probes, &address, sizeof(address));

	if (listening->overrun)
		graph_count_overrun(listening->overruns, hit, listening->overrun);
	if (!probe || !*probe || !(*probe)->extractor)
		return;

	struct firing *firing = extractor_firing((*probe)->extractor, hit);

	if (listening->marker->edge == FBT_RETURN)
		firing->slots[0] = -1;
	else
		drop_own_frame(hit->run->plan->system, *probe, &firing->stack);
	run_fire(hit->run, firing);
}

static void listen_at(struct tap *tap, const struct marker *marker)
{
	struct listening *listening = arena_new(&tap->plan->arena, struct listening);

	*listening = (struct listening){ marker, .address = tap_field(tap, marker->address->name) };
	if (!marker->is_kprobe && event_field_find(marker->event, "overrun")) {
		listening->overrun = tap_field(tap, "overrun");
		listening->overruns = plan_table(tap->plan, sizeof(uint64_t));
	}
	tap_listen(tap, (struct listener){ on_marker, .context = listening });
}

/* A kprobe's format does not say what its fields were fetched from. Only a name can tell. */
static const struct fetch *result_field(struct arena *arena, const struct marker *marker)
{
	static const char *const names[] = { "retval", "ret" };

	for (size_t i = 0; marker->edge == FBT_RETURN && i < COUNT_OF(names); i++) {
		const struct event_field *field = event_field_find(marker->event, names[i]);

		if (field && field->storage == FIELD_SCALAR)
			return fetch_keep(arena, FIELD(names[i]));
	}
	return NULL;
}

static int refuse_arguments(const struct enabled_probe *probe, const struct marker *marker,
			    struct diag *diag)
{
	diag_error(diag, probe_loc(probe), NULL, "the recording does not say what %s",
		   marker->edge == FBT_ENTRY ? "a function's arguments were"
					     : "a function returned");
	if (marker->is_kprobe)
		diag_note(diag, NO_LOC, "what its kprobe fetched is args->NAME of sdt:%s::%s",
			  marker->event->system, marker->event->name);
	diag_note(diag, NO_LOC, "to record that, run this script with --record");
	return -1;
}

static int plan_probe(struct plan *plan, const struct enabled_probe *probe, struct table *heard,
		      struct diag *diag)
{
	struct captured_probe *own = CONTAINER_OF(probe->probe, struct captured_probe, probe);
	const struct marker *marker = own->marker;
	struct binding binding = { .site = TRACEPOINT(marker->event->system, marker->event->name),
				   .sources[RESULT_SLOT] =
					   is_compiler_copy(probe->probe->function)
						   ? NULL
						   : result_field(&plan->arena, marker) };
	uint64_t known = (marker->edge == FBT_RETURN) | !!binding.sources[RESULT_SLOT]
								<< RESULT_SLOT;
	bool is_new;

	if (probe_slots(plan, probe) & ~known)
		return refuse_arguments(probe, marker, diag);
	if (event_field_find(marker->event, "__entered")) {
		binding.sources[SLOT_ENTERED] = fetch_keep(&plan->arena, FIELD("__entered"));
		binding.sources[SLOT_DURATION] = fetch_keep(&plan->arena, FIELD("duration"));
		binding.always = UINT64_C(1) << SLOT_ENTERED | UINT64_C(1) << SLOT_DURATION;
	}
	own->extractor = extractor_plan(plan, probe, &binding, diag);
	if (!own->extractor)
		return -1;
	table_insert(heard, &marker, sizeof(marker), &is_new);
	if (is_new)
		listen_at(extractor_tap(own->extractor), marker);
	return 0;
}

static int plan_probes(UNUSED struct kernel_provider *provider, struct plan *plan,
		       const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct table *heard = plan_table(plan, sizeof(char));

	for (size_t i = 0; i < count; i++)
		if (plan_probe(plan, probes[i], heard, diag) < 0)
			return -1;
	return 0;
}

static void free_provider(struct kernel_provider *base)
{
	struct captured_provider *provider = captured_of(&base->provider);

	vec_each(marker, &provider->markers)
		table_free(&(*marker)->probes);
	vec_free(&provider->markers);
	vec_free(&provider->probes);
	table_free(&provider->by_title);
	arena_free(&provider->arena);
	free(provider);
}

struct kernel_provider *captured_fbt_provider_create(struct provider_context *context)
{
	struct captured_provider *provider = xmalloc(sizeof(*provider));

	*provider = (struct captured_provider){
		.base = { { .match = match, .signature = signature },
			  plan_probes,
			  .free = free_provider },
		.context = context,
		.by_title = TABLE_OF(struct captured_probe),
	};
	return &provider->base;
}
