#include "dcore/check/expand.h"

struct ir *check_in_scope(struct checker *checker, struct scope *scope,
			  const struct binding *bindings, const struct ast *ast)
{
	struct scope *outer_scope = checker->scope;
	const struct binding *outer_bindings = checker->bindings;

	checker->scope = scope;
	checker->bindings = bindings;

	struct ir *value = check_operand(checker, ast);

	checker->scope = outer_scope;
	checker->bindings = outer_bindings;
	return value;
}

struct ir *repeatable(struct checker *checker, struct ir *value, struct ir **setup)
{
	struct ir *store;

	if (!node_of(value)->has_effects)
		return value;
	value = spill(checker, value, &store);
	*setup = new_after(checker, *setup, store);
	return value;
}

struct ir *declared_as(struct checker *checker, struct ir *value, const struct type *type)
{
	if (node_of(value)->translation)
		return value;
	value = convert(checker, value, type);
	return type_is_scalar(type) ? new_narrowing(checker, type, value) : value;
}

struct ir *used_at(struct checker *checker, struct ir *value, const struct scope *scope,
		   struct loc loc)
{
	if (!value && scope != checker->scope && checker->scope == &checker->script)
		diag_note(checker->diag, loc, "used here");
	if (!value)
		return NULL;
	value = copy_ir(checker, value);
	value->loc = loc;
	return value;
}

struct ir *placeholder(struct checker *checker, const struct type *type, struct loc loc)
{
	return new_ir(checker, IR_SEQUENCE, type, loc, NULL, 0);
}
