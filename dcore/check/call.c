/* call.c - check a call against its prototype, and against the actions before it. */
#include "dcore/check/call.h"

#include <string.h>

#include "dcore/syntax/bpftrace.h"

static const struct function *find_function(const char *name)
{
	for (const struct function *function = functions; function->name; function++)
		if (*name == *function->name && !strcmp(name, function->name))
			return function;
	return NULL;
}

static int find_called_fact(const char *name)
{
	for (int fact = 0; fact < FACT_COUNT; fact++)
		if (fact_infos[fact].shape == FACT_SHAPE_CALLED &&
		    !strcmp(name, fact_infos[fact].name))
			return fact;
	return -1;
}

bool is_builtin_function(const char *name)
{
	return find_function(name) || find_called_fact(name) >= 0;
}

static struct ir *finish_fact(struct checker *checker, struct call *call)
{
	return new_fact(checker, find_called_fact(call->ast->text), call->ast->loc,
			call->arguments);
}

static const struct function *resolve_function(struct checker *checker, const struct ast *ast)
{
	static const struct function fact = { .class = FUNCTION_OTHER,
					      .required = 1,
					      .parameters = { "int64_t" },
					      .finish = finish_fact };
	const struct function *function = find_function(ast->text);
	struct nearest nearest = { .word = ast->text };

	if (function)
		return function;
	if (find_called_fact(ast->text) >= 0)
		return &fact;
	reject(checker, ast->loc, "D_FUNC_UNDEF", "there is no function %s()", ast->text);
	if (note_d_spelling(checker->diag, BPFTRACE_FUNCTION, ast->text))
		return NULL;
	for (function = functions; function->name; function++)
		nearest_offer(&nearest, function->name);
	return suggest(checker, "", &nearest);
}

static size_t most_arguments(const struct function *function)
{
	size_t count = 0;

	for (; count < MAX_PARAMETERS && function->parameters[count]; count++)
		if (!strcmp(function->parameters[count], ANY_MORE))
			return SIZE_MAX;
	return count;
}

static bool check_count(struct checker *checker, const struct call *call)
{
	size_t least = call->function->required, most = most_arguments(call->function);
	size_t wanted = call->count < least ? least : most;
	const char *bound = call->count < least ? "at least " : "at most ";

	if (call->count >= least && call->count <= most)
		return true;
	return reject(checker, call->ast->loc, "D_PROTO_LEN",
		      "%s() takes %s%zu argument%s, not %zu", call->ast->text,
		      least == most ? "" : bound, wanted, wanted == 1 ? "" : "s", call->count);
}

/* An address in a process is an integer, though a typed argument gives it as a pointer. */
static bool fits_parameter(const struct ir *value, const struct type *type)
{
	bool is_address = type->name && !strcmp(type->name, "uintptr_t");

	return fits(value, type) || (is_address && value->type->kind == TYPE_POINTER);
}

static bool is_action(const struct function *function)
{
	return function && (function->class == FUNCTION_ACTION ||
			    (function->refusal && (function->traits & TRAIT_RECORDS)));
}

/* No parameter takes an action. That error comes first in the text, so it is the one to report. */
static struct ir *check_passed(struct checker *checker, const struct ast *ast)
{
	if (ast->kind == AST_CALL && is_action(find_function(ast->text)))
		return new_ir(checker, IR_SEQUENCE, &type_void, ast->loc, NULL, 0);
	return check_value(checker, ast);
}

static struct ir *check_typed(struct checker *checker, const struct call *call, size_t index,
			      const struct ast *ast)
{
	const struct type *type = library_type(checker, call->function->parameters[index]);
	struct ir *value = type ? check_passed(checker, ast) : NULL;

	if (!value)
		return NULL;
	if (fits_parameter(value, type))
		return convert(checker, value, in_space_of(checker, type, value));
	reject(checker, ast->loc, "D_PROTO_ARG", "argument %zu of %s() must be %s, not %s",
	       index + 1, call->ast->text, spell(checker, type), describe(checker, value));
	if (value->type->kind == TYPE_STRING && call->function->class == FUNCTION_SUBROUTINE &&
	    call->function->id == SUBR_COPYINSTR)
		diag_note(checker->diag, NO_LOC, "it is a string already, and needs no copying");
	return NULL;
}

/* print() shows args, and a translated pointer, as the struct that each stands for. */
static struct ir *check_printed(struct checker *checker, const struct ast *ast)
{
	if (is_args(ast))
		return check_all_arguments(checker, ast->loc);

	struct ir *value = check_operand(checker, ast);

	if (value && value->type->kind == TYPE_POINTER &&
	    (node_of(value)->translation || is_handle_type(value->type->target)))
		value = dereference(checker, value, ast->loc);
	if (value && is_handle(value))
		value = translate_handle(checker, value);
	return materialize(checker, without_missing_members(checker, value));
}

static struct ir *check_either(struct checker *checker, const struct ast *first,
			       const struct ast *second)
{
	struct diag *diag = checker->diag;
	DIAG(ignored);

	checker->diag = &ignored;

	struct ir *value = check_value(checker, first);

	checker->diag = diag;
	return value ?: check_value(checker, second);
}

static struct ir *check_argument(struct checker *checker, const struct call *call, size_t index,
				 const struct ast *ast)
{
	const struct function *function = call->function;
	const char *parameter = index < MAX_PARAMETERS ? function->parameters[index] : NULL;

	if (function->finish == finish_print)
		return check_printed(checker, ast);
	if (function->finish == finish_argdefault && !index)
		return strcmp(function->name, "argdefault")
			       ? check_either(checker, ast, ast->next)
			       : check_argument_or(checker, ast, ast->next);
	if (!parameter || !strcmp(parameter, ANY) || !strcmp(parameter, ANY_MORE))
		return check_passed(checker, ast);
	if (strcmp(parameter, AGGREGATION) != 0)
		return check_typed(checker, call, index, ast);
	if (ast->kind == AST_AGGREGATION)
		return check_value(checker, ast);
	return reject(checker, ast->loc, function->aggregation_tag,
		      "argument %zu of %s() must be an aggregation, with no keys", index + 1,
		      function->name);
}

int begin_call(struct checker *checker, const struct ast *ast, struct call *call)
{
	*call = (struct call){ .function = resolve_function(checker, ast),
			       .ast = ast,
			       .arguments =
				       arena_array(checker->arena, struct ir *, ast->list_count),
			       .count = ast->list_count };
	if (!call->function || !check_count(checker, call))
		return -1;

	size_t index = 0;

	for (const struct ast *argument = ast->list; argument; argument = argument->next, index++) {
		call->arguments[index] = check_argument(checker, call, index, argument);
		if (!call->arguments[index])
			return -1;
	}
	return 0;
}

int constant_argument(struct checker *checker, const struct call *call, size_t index,
		      const char *tag, const char *what, int64_t *value)
{
	struct ir *argument = call->arguments[index];
	autofree char *subject = xasprintf("the %s of %s()", what, call->ast->text);

	return read_constant(checker, argument, argument->loc, tag, subject, value);
}

int order_action(struct checker *checker, const struct call *call)
{
	static const struct {
		unsigned later, earlier;
		const char *tag, *what;
	} rules[] = {
		{ TRAIT_COMMITS, TRAIT_RECORDS, "D_COMM_DREC", "an action that records data" },
		{ TRAIT_COMMITS, TRAIT_SPECULATES, "D_COMM_SPEC", "speculate()" },
		{ TRAIT_SPECULATES, TRAIT_SPECULATES, "D_SPEC_SPEC", "speculate()" },
		{ TRAIT_SPECULATES, TRAIT_COMMITS, "D_SPEC_COMM", "commit()" },
		{ TRAIT_SPECULATES, TRAIT_RECORDS, "D_SPEC_DREC", "an action that records data" },
		{ TRAIT_AGGREGATES, TRAIT_COMMITS, "D_AGG_COMM", "commit()" },
		{ TRAIT_AGGREGATES, TRAIT_SPECULATES, "D_AGG_SPEC", "speculate()" },
		{ TRAIT_DESTRUCTIVE, TRAIT_SPECULATES, "D_ACT_SPEC", "speculate()" },
		{ TRAIT_EXITS, TRAIT_SPECULATES, "D_EXIT_SPEC", "speculate()" },
		{ TRAIT_RECORDS, TRAIT_COMMITS, "D_DREC_COMM", "commit()" },
	};
	unsigned traits = call->function->traits;

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if ((traits & rules[i].later) &&
		    (checker->clause.earlier_actions & rules[i].earlier))
			return diag_error(checker->diag, call->ast->loc, rules[i].tag,
					  "%s() cannot follow %s in one clause", call->ast->text,
					  rules[i].what);
	checker->clause.earlier_actions |= traits;
	return 0;
}

struct ir *new_call(struct checker *checker, const struct call *call)
{
	const struct function *function = call->function;
	const struct type *type =
		is_action(function) ? &type_void : library_type(checker, function->result);

	if (!type)
		return NULL;

	struct ir *node = new_ir(checker, is_action(function) ? IR_ACTION : IR_SUBROUTINE, type,
				 call->ast->loc, call->arguments, call->count);

	if (is_action(function))
		node->action = function->id;
	else
		node->subroutine = function->id;
	node_of(node)->has_effects |= function->traits & TRAIT_EFFECT;
	return node;
}

static void name_arguments(struct checker *checker, struct call *call, const struct ast *ast)
{
	for (size_t i = 0; i < call->count; i++, ast = ast->next) {
		call->arguments[i] = copy_ir(checker, call->arguments[i]);
		call->arguments[i]->text = source_text(checker, ast);
	}
}

struct ir *trace_implicitly(struct checker *checker, const struct ast *ast, struct ir *value)
{
	struct ast named = { .text = ast->text ? ast->text : "trace", .loc = ast->loc };
	struct call call = { find_function("trace"), &named, &value, 1 };

	name_arguments(checker, &call, ast);
	return order_action(checker, &call) < 0 ? NULL : new_call(checker, &call);
}

struct ir *check_call(struct checker *checker, const struct ast *ast)
{
	struct call call;

	if (begin_call(checker, ast, &call) < 0)
		return NULL;

	const struct function *function = call.function;

	if (function->class == FUNCTION_AGGREGATING)
		return reject(checker, ast->loc, "D_CG_EXPR",
			      "%s() has no value; assign it to an aggregation, as in @ = %s(...)",
			      ast->text, ast->text);
	if (order_action(checker, &call) < 0)
		return NULL;
	if (function->refusal)
		return reject(checker, ast->loc, "D_UNSUPPORTED", "%s() is not supported: %s",
			      ast->text, function->refusal);
	if (function->class == FUNCTION_ACTION)
		name_arguments(checker, &call, ast->list);

	struct ir *result =
		function->finish ? function->finish(checker, &call) : new_call(checker, &call);

	if (result && (function->traits & TRAIT_DESTRUCTIVE) &&
	    !checker->program->options->destructive)
		return reject(
			checker, ast->loc, "D_DESTRUCTIVE",
			"%s() is destructive: allow it with -w or #pragma D option destructive",
			ast->text);
	return result;
}
