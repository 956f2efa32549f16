/* pid.c - finds the probes pid123:MODULE:FUNCTION:entry, return, and the offset of any instruction.
 */
#include <inttypes.h>

#include "backend-tracefs/names/copies.h"
#include "backend-tracefs/providers/program/deferred.h"
#include "backend-tracefs/providers/program/pid_types.h"
#include "backend-tracefs/providers/program/tail_graph.h"
#include "backend-tracefs/user/go.h"
#include "dcore/base/text.h"

enum {
	NAMED_SKIPS = 3
};

struct search {
	struct program_provider *provider;
	const struct probe_description *description;
	const struct module *module;
	probe_list *matches;
	size_t offset_count; /* each needs a uprobe, and a large program has millions */
	size_t skip_count;
	struct strbuf skips; /* the first few, by name */
};

struct function {
	const char *title;
	struct code_range body;
	bool is_copy, begins_with_loop;
};

static void skip(struct search *search, const struct function *function, const char *name,
		 const char *reason)
{
	if (search->skip_count++ < NAMED_SKIPS)
		strbuf_printf(&search->skips, "%s%s:%s (%s)", search->skips.length ? ", " : "",
			      function->title, name, reason);
}

static bool is_plain_name(const char *pattern)
{
	return *pattern && !strpbrk(pattern, "*[");
}

static void offer(struct search *search, const struct function *function, const char *name,
		  enum pid_probe_kind kind, struct instruction_place place)
{
	if (place.is_conditional) {
		skip(search, function, name,
		     "the kernel sees the instruction only if its condition holds");
		return;
	}
	if (!place.can_probe) {
		skip(search, function, name, "the kernel cannot step the instruction");
		return;
	}

	struct pid_probe *probe = program_probe(search->provider, search->module, place.address,
						"pid", function->title, name);

	*probe =
		(struct pid_probe){ probe->base,
				    kind,
				    function->body,
				    place.address,
				    function->is_copy,
				    probe->types,
				    probe->is_named || is_plain_name(search->description->function),
				    function->begins_with_loop };
	vec_push(search->matches, &probe->base.probe);
	search->offset_count += kind == AT_OFFSET;
}

/* Whether a pattern could match an offset in hex. */
static bool may_be_offset(const char *pattern)
{
	return strchr(pattern, '[') || !pattern[strspn(pattern, "0123456789abcdef*?")];
}

/* This and the next return false if the function cannot be decoded. */
static bool match_return(struct search *search, const struct function *function)
{
	if (!probe_part_matches(search->description->name, "return"))
		return true;

	const struct tail_function *code =
		tail_graph_function(search->provider, search->module, function->body);
	struct instruction_place place = { function->body.start, .can_probe = true };

	for (size_t i = 0; i < code->exit_count; i++)
		place.can_probe &= code->exits[i].exit.can_probe;
	if (code->is_sound && code->exit_count)
		offer(search, function, "return", AT_RETURN, place);
	return code->is_sound;
}

static bool match_offsets(struct search *search, const struct function *function)
{
	const char *pattern = search->description->name;
	__attribute__((cleanup(function_code_free))) struct function_code code = { 0 };

	if (may_be_offset(pattern) &&
	    !function_decode(search->module->object, function->body, &code))
		return false;
	vec_each(place, &code.instructions) {
		autofree char *name = xasprintf("%" PRIx64, place->address - function->body.start);

		if (probe_part_matches(pattern, name))
			offer(search, function, name, AT_OFFSET, *place);
	}
	return true;
}

static void offer_entry(struct search *search, const struct function *function)
{
	struct object *object = search->module->object;
	struct code_range body = function->body;
	uint64_t entry = function_entry(object, body.start);
	struct instruction_place place = first_probe_place(
		object, (struct code_range){ entry, body.size - (entry - body.start) });
	struct function entered = *function;
	transfer_list jumps = { 0 };
	bool sees_rounds = list_back_jumps(object, body, place.address, &jumps);

	entered.begins_with_loop = jumps.count;
	vec_free(&jumps);
	if (function_entry_is_hidden(object, body.start))
		skip(search, function, "entry", "Go's entries are found only on x86-64");
	else if (!sees_rounds)
		skip(search, function, "entry", "it begins with a loop that cannot be probed");
	else
		offer(search, &entered, "entry", AT_ENTRY_POINT, place);
}

static void match_body(struct search *search, struct function function, struct code_range body)
{
	function.body = body;
	if (may_be_thumb(search->module->object, body.start)) {
		skip(search, &function, search->description->name, THUMB_OBSTACLE);
		return;
	}
	if (probe_part_matches(search->description->name, "entry"))
		offer_entry(search, &function);
	if (!match_return(search, &function) || !match_offsets(search, &function))
		skip(search, &function, search->description->name,
		     "its instructions cannot be told apart");
}

/* An IFUNC's symbol is the code that chooses. Each function that it can choose is probed. */
static void match_candidates(struct search *search, const struct function *resolver)
{
	struct object *object = search->module->object;
	struct table seen = TABLE_OF(char);
	struct function_code code;

	function_decode(object, resolver->body, &code);
	vec_each(address, &code.references) {
		struct code_range body = function_starting_at(object, *address);
		bool is_new = false;

		if (body.size)
			table_insert(&seen, address, sizeof(*address), &is_new);
		if (is_new)
			match_body(search, *resolver, body);
	}
	if (!seen.count)
		skip(search, resolver, search->description->name,
		     "an IFUNC whose choice cannot be seen");
	table_free(&seen);
	function_code_free(&code);
}

/* Go's own names have dots. */
static bool is_copy(const struct search *search, const struct user_symbol *symbol)
{
	return is_compiler_copy(symbol->name) &&
	       !function_is_go(search->module->object, symbol->address);
}

/* Demangling drops the suffix, without which a copy would pass for its original. */
static const char *function_title(const struct search *search, struct user_symbol *symbol)
{
	const char *title = symbol_title(search->module->object, symbol);

	if (!is_copy(search, symbol) || is_compiler_copy(title))
		return title;
	return arena_printf(&search->provider->arena, "%s%s", title, strchr(symbol->name, '.'));
}

static void match_function(struct search *search, struct user_symbol *symbol)
{
	struct function function = { function_title(search, symbol),
				     { symbol->address, symbol->size },
				     .is_copy = is_copy(search, symbol) };
	bool is_ifunc = symbol->type == STT_GNU_IFUNC;
	struct code_range body =
		is_ifunc ? module_ifunc_choice(search->module, symbol->address) : function.body;

	if (is_ifunc && !body.size && !symbol->is_thumb)
		match_candidates(search, &function);
	else
		match_body(search, function, body.size ? body : function.body);
}

/*
 * Calls of a function go to its copies too, so its name means those as well, unless the pattern
 * ends in brackets. A ".part" is no call of its own, but the rest of one.
 */
static bool names_original(const char *pattern, const char *title)
{
	if (strstr(title, ".part.") || text_ends_with(pattern, "]"))
		return false;

	autofree char *original = xstrndup(title, strcspn(title, "."));

	return probe_part_matches(pattern, original);
}

static bool names_function(const struct search *search, struct user_symbol *symbol)
{
	const char *pattern = search->description->function;

	if (symbol->type == STT_OBJECT || symbol_is_cold_part(symbol))
		return false;

	const char *title = function_title(search, symbol);

	return probe_part_matches(pattern, symbol->name) || probe_part_matches(pattern, title) ||
	       (is_copy(search, symbol) &&
		(names_original(pattern, title) || names_original(pattern, symbol->name)));
}

/* Two IFUNCs can choose one function, which has a name of its own too. */
static void drop_repeats(probe_list *matches, size_t first)
{
	struct table seen = TABLE_OF(char);
	size_t kept = first;

	for (size_t i = first; i < matches->count; i++) {
		const struct pid_probe *probe =
			CONTAINER_OF(matches->items[i], struct pid_probe, base.probe);
		const uint64_t key[] = { probe->address, probe->kind };
		bool is_new;

		table_insert(&seen, key, sizeof(key), &is_new);
		if (is_new)
			matches->items[kept++] = matches->items[i];
	}
	matches->count = kept;
	table_free(&seen);
}

/* A function with several names is one function, and an IFUNC's is the one that people know. */
static void match_module(struct search *search)
{
	struct object *object = search->module->object;
	const struct user_symbol *last = NULL;
	size_t first = search->matches->count;
	uint64_t most = search->provider->context->system->options->maxuprobes;

	object_symbols(object);
	for (int ifuncs = 1; ifuncs >= 0; ifuncs--) {
		vec_each(symbol, &object->symbols) {
			if (search->offset_count > most)
				return;
			if ((symbol->type == STT_GNU_IFUNC) != ifuncs ||
			    (last && last->address == symbol->address) ||
			    !names_function(search, symbol))
				continue;
			last = symbol;
			match_function(search, symbol);
		}
	}
	drop_repeats(search->matches, first);
}

static void report_skips(struct search *search)
{
	if (search->skip_count)
		provider_warn(search->provider->context, "skipped %zu of %s's probes: %s%s",
			      search->skip_count, search->description->provider,
			      strbuf_text(&search->skips),
			      search->skip_count > NAMED_SKIPS ? ", ..." : "");
	strbuf_free(&search->skips);
}

static void match_late_module(struct program_provider *provider,
			      const struct probe_description *description,
			      const struct module *module, probe_list *matches)
{
	struct search search = { provider, description, module, .matches = matches };

	match_module(&search);
	report_skips(&search);
}

static int match(struct provider *provider, const struct probe_description *description,
		 probe_list *matches, struct diag *diag)
{
	struct search search = { program_provider_of(provider), description, .matches = matches };
	bool is_everywhere = !strcmp(description->provider, "pid*");
	int64_t pid = is_everywhere ? EVERY_PROCESS : provider_pid(description->provider, "pid");

	if (is_everywhere && probe_part_matches_all(description->module))
		return diag_error(diag, description->loc, "D_PROC_BADPID",
				  "pid* needs a module, as in pid*:libc:getenv:entry");
	if ((!pid && !is_everywhere) || !strcmp(description->provider, "pid"))
		return diag_error(diag, description->loc, "D_PROC_BADPID",
				  "the pid provider needs one process: write pid123, or pid$target "
				  "with -c or -p; or pid* for all");
	if (pid < 0)
		return 0;

	const module_list *modules = modules_of(search.provider, pid, description->loc, diag);
	size_t before = matches->count;

	if (!modules)
		return -1;
	vec_each(module, modules) {
		search.module = module;
		if (module_matches(description->module, module))
			match_module(&search);
	}
	if (search.skip_count && matches->count == before &&
	    !search.provider->context->system->options->zdefs) {
		diag_error(diag, description->loc, "D_PDESC_ZERO",
			   "none of these can be probed: %s%s", strbuf_text(&search.skips),
			   search.skip_count > NAMED_SKIPS ? ", ..." : "");
		strbuf_free(&search.skips);
		return -1;
	}
	report_skips(&search);
	if (check_uprobe_count(search.provider->context->system->options, search.offset_count,
			       description->loc, diag) < 0)
		return -1;
	defer_description(search.provider, description, pid, matches);
	return 0;
}

static const struct signature untyped = {
	.untyped_reason = "under -Z it stands for files that may come later, whose types are not "
			  "known: name them with --library in place of -Z"
};

struct kernel_provider *pid_provider_create(struct provider_context *context)
{
	static const struct program_kind kind = {
		{ { .match = match, .signature = pid_signature, .has_slow_signatures = true },
		  .plan = pid_plan,
		  .plan_bindings = pid_bind },
		sizeof(struct pid_probe),
		match_late_module,
		&untyped,
	};

	return program_provider_create(context, &kind);
}
