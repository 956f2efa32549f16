#include "backend-tracefs/providers/program/pid_sites.h"

#include <inttypes.h>

#include "backend-tracefs/capture/slot_account.h"
#include "backend-tracefs/providers/program/pid_entries.h"
#include "backend-tracefs/providers/program/pid_returns.h"
#include "backend-tracefs/providers/program/pid_types.h"
#include "backend-tracefs/user/go.h"
#include "dcore/base/text.h"

bool pid_bind_place(struct plan *plan, const struct enabled_probe *probe,
		    const struct module *module, uint64_t address, struct binding *binding,
		    struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	struct tap *tap = plan_program_tap(plan, module, address, 0, probe_loc(probe), diag);

	if (!tap)
		return false;
	binding->site = tap->site;
	pid_types_bind(own, binding);
	if (own->kind != AT_OFFSET)
		binding->call = arena_printf(&plan->arena, "%d %d %" PRIx64, module->pid,
					     own->base.module.object->fd, own->body.start);
	return true;
}

static bool bind_instruction(struct plan *plan, const struct enabled_probe *probe,
			     struct binding *binding, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	struct object *object = own->base.module.object;
	const struct fetch *const *arguments = function_arguments(object, own->body.start);

	*binding = (struct binding){ 0 };
	/* Further on, the stack is not as the call left it. */
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		if (own->kind != AT_OFFSET || arguments[i]->op == FETCH_REGISTER)
			binding->sources[i] = arguments[i];
	return pid_bind_place(plan, probe, &own->base.module, own->address, binding, diag);
}

void pid_bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
	      struct diag *diag)
{
	struct binding binding;

	if (pid_probe_of(probe)->kind == AT_RETURN)
		pid_return_bind(plan, probe, bindings, diag);
	else if (bind_instruction(plan, probe, &binding, diag))
		vec_push(bindings, binding);
}

static void fire(void *context, const struct hit *hit)
{
	run_fire(hit->run, extractor_firing(context, hit));
}

static void plan_instruction(struct plan *plan, const struct enabled_probe *probe,
			     struct diag *diag)
{
	struct binding binding;
	struct extractor *extractor = bind_instruction(plan, probe, &binding, diag)
					      ? extractor_plan(plan, probe, &binding, diag)
					      : NULL;

	if (extractor && pid_probe_of(probe)->kind == AT_ENTRY_POINT)
		pid_entry_listen(plan, probe, extractor, diag);
	else if (extractor)
		tap_listen(extractor_tap(extractor),
			   (struct listener){ fire, .context = extractor });
}

/* Why the arguments or the result are not where the probe would look, or NULL. */
static const char *argument_obstacle(const struct pid_probe *probe)
{
	struct object *object = probe->base.module.object;

	if (probe->kind != AT_OFFSET && probe->is_in_copy)
		return "the compiler has made it from another function, and may have dropped or "
		       "changed them; a pattern that ends in brackets, such as nam[e] or *[!0-9], "
		       "leaves such copies out, and args[] finds what DWARF can";
	if (probe->kind != AT_RETURN && object->code->hides_local_arguments &&
	    (probe->kind == AT_OFFSET || object_is_local(object, probe->body.start)))
		return "on i386 their places are known only at the entry of a global function";
	if (probe->kind == AT_RETURN &&
	    function_result_is_hidden(probe->base.module.object, probe->body.start))
		return "Go leaves its results on the stack, at a place that its symbol does not "
		       "give";
	return NULL;
}

/* The function ignores those, but its caller may have passed something there. */
static uint64_t overwritten_slots(const struct pid_probe *probe)
{
	struct object *object = probe->base.module.object;
	uint64_t entry = function_entry(object, probe->body.start), slots = 0;

	if (probe->kind != AT_ENTRY_POINT || entry == probe->address)
		return 0;

	struct code_range skipped = { entry, probe->address - entry };
	struct binding binding = { 0 };

	memcpy(binding.sources, function_arguments(object, probe->body.start),
	       CALL_ARGUMENTS * sizeof(*binding.sources));
	pid_types_bind(probe, &binding);
	for (size_t slot = 0; slot < PROVIDER_SLOTS; slot++)
		if (binding.sources[slot] &&
		    skipped_code_changes(object, skipped, binding.sources[slot]))
			slots |= UINT64_C(1) << slot;
	return slots;
}

/* Why a value that the probe's clauses read cannot be had, or NULL. */
static const char *reading_obstacle(struct plan *plan, const struct enabled_probe *probe)
{
	const struct pid_probe *own = pid_probe_of(probe);
	const char *obstacle = argument_obstacle(own);

	if (obstacle &&
	    probe_takes_slots(plan, probe,
			      own->kind == AT_RETURN ? 1 << 1 : (1 << CALL_ARGUMENTS) - 1))
		return obstacle;
	return probe_takes_slots(plan, probe, overwritten_slots(own))
		       ? "the kernel cannot step its first instruction, which overwrites one of "
			 "them"
		       : NULL;
}

static char *describe_obstacle(const struct enabled_probe *probe, const char *obstacle)
{
	STRBUF(name);

	text_escape(&name, probe->probe->function, strlen(probe->probe->function));
	return xasprintf("cannot read the %s of %s: %s",
			 pid_probe_of(probe)->kind == AT_RETURN ? "results" : "arguments",
			 strbuf_text(&name), obstacle);
}

struct function_key {
	const struct object *object;
	uint64_t start;
};

static struct function_key function_key_of(const struct enabled_probe *probe)
{
	return (struct function_key){ pid_probe_of(probe)->base.module.object,
				      pid_probe_of(probe)->body.start };
}

typedef VEC(const struct enabled_probe *) pid_probe_list;

/* A pattern skips all probes of a function whose values cannot be read, so that the rest pair. */
static void keep_readable(struct provider_context *context, struct plan *plan,
			  const struct enabled_probe *const *probes, size_t count,
			  pid_probe_list *kept, struct diag *diag)
{
	struct table skipped = TABLE_OF(char);
	const struct enabled_probe *example = NULL;

	for (size_t i = 0; i < count; i++) {
		struct function_key key = function_key_of(probes[i]);

		if (!reading_obstacle(plan, probes[i]))
			continue;
		table_insert(&skipped, &key, sizeof(key), NULL);
		if (!example ||
		    (pid_probe_of(probes[i])->is_named && !pid_probe_of(example)->is_named))
			example = probes[i];
	}
	for (size_t i = 0; i < count; i++) {
		struct function_key key = function_key_of(probes[i]);

		if (!table_find(&skipped, &key, sizeof(key)))
			vec_push(kept, probes[i]);
	}

	autofree char *text =
		example ? describe_obstacle(example, reading_obstacle(plan, example)) : NULL;

	if (example && (pid_probe_of(example)->is_named || !kept->count))
		diag_error(diag, probe_loc(example), NULL, "%s", text);
	else if (example)
		provider_warn(context, "skipped %zu of the functions that match; for example, %s",
			      skipped.count, text);
	table_free(&skipped);
}

int pid_plan(struct kernel_provider *provider, struct plan *plan,
	     const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct pid_returns *returns = pid_returns_create(plan);
	pid_probe_list kept = { 0 };

	keep_readable(program_provider_of(&provider->provider)->context, plan, probes, count, &kept,
		      diag);
	vec_each(probe, &kept)
		if (pid_probe_of(*probe)->kind == AT_RETURN && !diag_failed(diag))
			pid_returns_add(returns, *probe, diag);
	for (enum pid_probe_kind kind = AT_ENTRY_POINT; kind < AT_RETURN; kind++)
		vec_each(probe, &kept)
			if (pid_probe_of(*probe)->kind == kind && !diag_failed(diag))
				plan_instruction(plan, *probe, diag);
	pid_returns_finish(returns, diag);
	vec_free(&kept);
	return diag_failed(diag) ? -1 : 0;
}
