#include "backend-tracefs/providers/program/pid_sites.h"

#include <inttypes.h>

#include "backend-tracefs/perf/sample.h"
#include "backend-tracefs/user/go.h"

/* Tells whether a hit at one of a function's exits really leaves it. */
struct exit_test {
	struct function_exit exit;
	struct code_range body, cold;
	const struct capture *value; /* the flags or the register, if the exit depends on one */
};

struct planned {
	struct extractor *extractor;
	struct exit_test test;
};

static struct exit_test exit_test_plan(struct tap *tap, const struct function_code *code,
				       const struct function_exit *exit)
{
	struct exit_test test = { *exit, code->body, .cold = code->cold };

	if (exit->tested)
		test.value = tap_fetch(tap, exit->tested);
	return test;
}

static bool exit_is_taken(const struct exit_test *test, const struct hit *hit)
{
	if (!test->value)
		return true;

	uint64_t value = hit_value(hit, test->value);
	uint64_t target = value - hit->sample->pc + test->exit.address;

	if (test->exit.kind == EXIT_IF_CONDITION)
		return instruction_set_native()->is_taken(test->exit.condition, value);
	return !range_holds(test->body, target) && !range_holds(test->cold, target);
}

static void fire(void *context, const struct hit *hit)
{
	const struct planned *planned = context;

	if (exit_is_taken(&planned->test, hit))
		run_fire(hit->run, extractor_firing(planned->extractor, hit));
}

static const struct pid_probe *pid_probe_of(const struct enabled_probe *probe)
{
	return CONTAINER_OF(probe->probe, struct pid_probe, base.probe);
}

/* Returns false if its site cannot be planned. */
static bool bind_place(struct plan *plan, const struct enabled_probe *probe, uint64_t address,
		       struct binding *binding, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	const struct module *module = &own->base.module;
	struct tap *tap = plan_program_tap(plan, module, address, 0, probe_loc(probe), diag);

	if (!tap)
		return false;
	binding->site = tap->site;
	if (own->kind != AT_OFFSET)
		binding->call = arena_printf(&plan->arena, "%d %d %" PRIx64, module->pid,
					     module->object->fd, own->body.start);
	return true;
}

static void bind_instruction(struct plan *plan, const struct enabled_probe *probe,
			     binding_list *bindings, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	struct object *object = own->base.module.object;
	const struct fetch *const *arguments = function_arguments(object, own->body.start);
	struct binding binding = { 0 };

	/* Further on, the stack is not as the call left it. */
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		if (own->kind != AT_OFFSET || arguments[i]->op == FETCH_REGISTER)
			binding.sources[i] = arguments[i];
	if (bind_place(plan, probe, own->address, &binding, diag))
		vec_push(bindings, binding);
}

/* A return has a binding for each exit of `code`, in order. The caller frees that. */
static void bind_places(struct plan *plan, const struct enabled_probe *probe,
			struct function_code *code, binding_list *bindings, struct diag *diag)
{
	const struct pid_probe *own = pid_probe_of(probe);
	struct object *object = own->base.module.object;

	*code = (struct function_code){ 0 };
	if (own->kind == AT_RETURN)
		function_decode(object, own->body, code);
	else
		bind_instruction(plan, probe, bindings, diag);
	vec_each(exit, &code->exits) {
		struct binding binding = {
			.sources = { fetch_keep(&plan->arena,
						CONSTANT(exit->address - own->body.start)),
				     object->code->result }
		};

		if (!bind_place(plan, probe, exit->address, &binding, diag))
			break;
		vec_push(bindings, binding);
	}
}

void pid_bind(struct plan *plan, const struct enabled_probe *probe, binding_list *bindings,
	      struct diag *diag)
{
	struct function_code code;

	bind_places(plan, probe, &code, bindings, diag);
	function_code_free(&code);
}

static void plan_probe(struct plan *plan, const struct enabled_probe *probe, struct diag *diag)
{
	binding_list bindings = { 0 };
	struct function_code code;

	bind_places(plan, probe, &code, &bindings, diag);
	for (size_t i = 0; i < bindings.count && !diag_failed(diag); i++) {
		struct planned *planned = arena_new(&plan->arena, struct planned);

		planned->extractor = extractor_plan(plan, probe, &bindings.items[i], diag);
		if (!planned->extractor)
			break;

		struct tap *tap = extractor_tap(planned->extractor);

		if (i < code.exits.count)
			planned->test = exit_test_plan(tap, &code, &code.exits.items[i]);
		tap_listen(tap, (struct listener){ fire, .context = planned });
	}
	function_code_free(&code);
	vec_free(&bindings);
}

int pid_plan(UNUSED struct kernel_provider *provider, struct plan *plan,
	     const struct enabled_probe *const *probes, size_t count, struct diag *diag)
{
	for (enum pid_probe_kind kind = AT_ENTRY_POINT; kind <= AT_RETURN; kind++)
		for (size_t i = 0; i < count && !diag_failed(diag); i++)
			if (pid_probe_of(probes[i])->kind == kind)
				plan_probe(plan, probes[i], diag);
	return diag_failed(diag) ? -1 : 0;
}
