#include "backend-tracefs/record/later_script.h"

#include <string.h>
#include <sys/param.h>

#include "backend-tracefs/providers/syscall/classic.h"
#include "dcore/base/table.h"
#include "dcore/probe/builtin.h"

/* Stands between the compiler and the run's providers. A classic call matches Linux's behind it. */
struct call_view {
	struct provider provider;
	const struct compile_request *real;
	struct view_evidence evidence;
};

static bool is_classic(const struct call_view *view)
{
	enum syscall_view wanted = view->real->options->syscallnames;

	return wanted == SYSCALL_VIEW_AUTO ? view_evidence_is_classic(&view->evidence)
					   : wanted == SYSCALL_VIEW_CLASSIC;
}

static void preview(struct provider *provider, const struct probe_description *parts)
{
	struct call_view *view = CONTAINER_OF(provider, struct call_view, provider);

	if (probe_part_matches(parts->provider, "syscall"))
		view_evidence_add(&view->evidence, parts->function);
	for (size_t i = 0; i < view->real->provider_count; i++)
		if (view->real->providers[i]->preview)
			view->real->providers[i]->preview(view->real->providers[i], parts);
}

static int match_real(const struct compile_request *real, const struct probe_description *parts,
		      probe_list *matches, struct diag *diag)
{
	int outcome = 0;

	for (size_t i = 0; i < real->provider_count && outcome >= 0; i++)
		outcome = real->providers[i]->match(real->providers[i], parts, matches, diag)
				  ?: outcome;
	return outcome;
}

static int match(struct provider *provider, const struct probe_description *parts,
		 probe_list *matches, struct diag *diag)
{
	const struct call_view *view = CONTAINER_OF(provider, struct call_view, provider);
	struct probe_description each = *parts;

	if (!is_classic(view) || strcmp(parts->provider, "syscall") != 0)
		return match_real(view->real, parts, matches, diag);

	const char *function = each.function = classic_spelling(parts->function);

	if (match_real(view->real, &each, matches, diag) < 0)
		return -1;
	for (const struct classic_call *call = classic_calls; call->name; call++) {
		each.function = call->linux_name;
		if (classic_call_for(&view->evidence, call->linux_name) &&
		    probe_part_matches(function, call->name) &&
		    match_real(view->real, &each, matches, diag) < 0)
			return -1;
	}
	return MATCH_NEEDS_NO_PROBE;
}

static struct ir *move_arguments(struct arena *arena, const struct ir *node, const char *order)
{
	if (!node)
		return NULL;

	struct ir *copy = arena_copy(arena, node, sizeof(*node));

	copy->operands = arena_array(arena, struct ir *, node->operand_count);
	for (size_t i = 0; i < node->operand_count; i++)
		copy->operands[i] = move_arguments(arena, node->operands[i], order);
	if (node->kind == IR_ARGUMENT && node->slot < strlen(order))
		copy->slot = order[node->slot] - '0';
	else if (node->kind == IR_ARGUMENT)
		*copy = (struct ir){ IR_INTEGER, node->type, .loc = node->loc };
	return copy;
}

/* It comes right after the original, since this-> variables pass from one clause to the next. */
static const struct clause *add_moved_clause(struct program *program, const struct clause *original,
					     const char *order)
{
	struct clause *clause = arena_copy(&program->arena, original, sizeof(*original));

	clause->predicate = move_arguments(&program->arena, original->predicate, order);
	clause->body = move_arguments(&program->arena, original->body, order);
	clause->index++;
	vec_push(&program->clauses, clause);
	for (size_t i = program->clauses.count - 1; i > clause->index; i--) {
		program->clauses.items[i] = program->clauses.items[i - 1];
		program->clauses.items[i]->index = i;
	}
	return program->clauses.items[clause->index] = clause;
}

static void leave_classic_view(struct program *program, const struct view_evidence *evidence)
{
	vec_each(enabled, &program->probes) {
		const struct probe *probe = (*enabled)->probe;
		const struct classic_call *call = classic_call_for(evidence, probe->function);

		if (call && !strcmp(probe->provider, "syscall") && !strcmp(probe->name, "entry"))
			vec_each(enabling, &(*enabled)->enablings)
				enabling->clause =
					add_moved_clause(program, enabling->clause, call->order);
	}
}

int later_script_compile(struct later_script *script, const struct compile_request *request,
			 struct diag *diag)
{
	struct call_view view = { { .preview = preview, .match = match }, .real = request };
	struct provider *only = &view.provider;
	struct compile_request viewed = *request;

	viewed.providers = &only;
	viewed.provider_count = 1;
	script->program = compile(&viewed, diag);
	if (!script->program)
		return -1;
	if (is_classic(&view))
		leave_classic_view(script->program, &view.evidence);
	script->needs = needs_analyse(script->program);
	return 0;
}

/* With `uses_args`, the recording has the probe's types, for any script. */
static void give_clauses(struct later_script *script, struct program *program)
{
	struct ir *never = arena_new(&program->arena, struct ir);
	struct ir *nothing = arena_new(&program->arena, struct ir);

	*never = (struct ir){ IR_INTEGER, .type = type_integer(sizeof(int), true) };
	*nothing = (struct ir){ IR_SEQUENCE, .type = &type_void };
	vec_each(clause, &script->program->clauses) {
		**clause = (struct clause){ program->clauses.count,
					    (*clause)->loc,
					    never,
					    nothing,
					    .uses_args = true,
					    &script->needs->clauses[(*clause)->index] };
		vec_push(&program->clauses, *clause);
	}
}

static struct enabled_probe *enable(struct program *program, struct table *enabled_probes,
				    const struct probe *probe)
{
	struct enabled_probe **enabled = table_insert(enabled_probes, &probe, sizeof(probe), NULL);

	if (!*enabled) {
		*enabled = arena_new(&program->arena, struct enabled_probe);
		**enabled = (struct enabled_probe){ probe, .index = program->probes.count };
		vec_push(&program->probes, *enabled);
	}
	return *enabled;
}

/* A replay fires BEGIN, END and ticks itself. */
void later_script_join(struct later_script *script, struct program *program)
{
	struct table enabled_probes = TABLE_OF(struct enabled_probe *);
	uint32_t last_epid = 0;

	vec_each(own, &program->probes) {
		*(struct enabled_probe **)table_insert(&enabled_probes, &(*own)->probe,
						       sizeof((*own)->probe), NULL) = *own;
		last_epid = MAX(last_epid, vec_last(&(*own)->enablings)->epid);
	}
	give_clauses(script, program);
	vec_each(later, &script->program->probes) {
		if (probe_is_builtin((*later)->probe))
			continue;

		struct enabled_probe *enabled = enable(program, &enabled_probes, (*later)->probe);

		vec_each(enabling, &(*later)->enablings)
			vec_push(&enabled->enablings,
				 (struct enabling){ last_epid + enabling->epid,
						    .clause = enabling->clause });
	}
	table_free(&enabled_probes);
}

void later_script_free(struct later_script *script)
{
	needs_free(script->needs);
	program_free(script->program);
}
