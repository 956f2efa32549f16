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

static void check_arguments(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	const char *obstacle = argument_obstacle(own);
	bool is_return = own->kind == AT_RETURN;
	STRBUF(name);

	if (!obstacle ||
	    !probe_takes_slots(plan, probe, is_return ? 1 << 1 : (1 << CALL_ARGUMENTS) - 1))
		return;
	text_escape(&name, probe->probe->function, strlen(probe->probe->function));
	diag_error(diag, probe_loc(probe), NULL, "cannot read the %s of %s: %s",
		   is_return ? "results" : "arguments", strbuf_text(&name), obstacle);
}

int pid_plan(UNUSED struct kernel_provider *provider, struct plan *plan,
	     const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	struct pid_returns *returns = pid_returns_create(plan);

	for (size_t i = 0; i < count && !diag_failed(diag); i++)
		check_arguments(plan, probes[i], diag);
	for (size_t i = 0; i < count && !diag_failed(diag); i++)
		if (pid_probe_of(probes[i])->kind == AT_RETURN)
			pid_returns_add(returns, probes[i], diag);
	for (enum pid_probe_kind kind = AT_ENTRY_POINT; kind < AT_RETURN; kind++)
		for (size_t i = 0; i < count && !diag_failed(diag); i++)
			if (pid_probe_of(probes[i])->kind == kind)
				plan_instruction(plan, probes[i], diag);
	pid_returns_finish(returns, diag);
	return diag_failed(diag) ? -1 : 0;
}
