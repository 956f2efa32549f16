/* assignment.c - check =, += and ++. Assigning to a new name declares it. */
#include <string.h>

#include "dcore/check/convert.h"

/* The name in x or x[...], or NULL. */
static const struct ast *named_target(const struct ast *target)
{
	if (target->kind == AST_INDEX)
		target = target->first;
	return target->kind == AST_NAME ? target : NULL;
}

static bool is_new_target(struct checker *checker, const struct ast *target)
{
	const struct ast *name = named_target(target);

	return name && is_new_name(checker, name);
}

static bool is_global_element(const struct ast *ast)
{
	return ast->kind == AST_INDEX && ast->first->kind == AST_NAME &&
	       ast->first->scope == SCOPE_GLOBAL;
}

static bool is_write(const struct ast *ast)
{
	return ast->kind == AST_ASSIGN || ast->kind == AST_POSTFIX ||
	       (ast->kind == AST_PREFIX &&
		(ast->op == TOKEN_INCREMENT || ast->op == TOKEN_DECREMENT));
}

void find_counters(struct checker *checker, const struct ast *ast)
{
	if (!ast)
		return;
	if (is_write(ast) && is_global_element(ast->first)) {
		const char *name = ast->first->first->text;
		bool is_first;
		bool *is_counter = table_insert(&checker->counters, name, strlen(name), &is_first);

		if (is_first)
			*is_counter = ast->kind != AST_ASSIGN || ast->op != '=';
	}
	find_counters(checker, ast->first);
	find_counters(checker, ast->second);
	find_counters(checker, ast->third);
	for (const struct ast *each = ast->list; each; each = each->next)
		find_counters(checker, each);
}

bool is_new_counter(struct checker *checker, const struct ast *element)
{
	if (!is_global_element(element))
		return false;

	const char *name = element->first->text;
	const bool *is_counter = table_find(&checker->counters, name, strlen(name));

	return is_counter && *is_counter && is_new_name(checker, element->first);
}

static bool is_aggregation(const struct ast *target)
{
	while (target->kind == AST_INDEX)
		target = target->first;
	return target->kind == AST_AGGREGATION;
}

static bool is_place(const struct ir *value)
{
	return ir_whole(value)->kind == IR_VARIABLE || ir_whole(value)->kind == IR_LOAD;
}

static bool is_read_only_name(struct checker *checker, const struct ast *target)
{
	if (target->kind == AST_INDEX && is_args(target->first))
		return true;
	if (target->kind != AST_NAME)
		return false;

	const struct symbol *symbol =
		find_symbol(checker, (enum symbol_space)target->scope, target->text);

	return !symbol || !symbol->variable;
}

static struct ir *check_target(struct checker *checker, const struct ast *ast)
{
	const struct ast *target = ast->first;
	struct ir *place = check_operand(checker, target);
	bool names_place = target->kind == AST_NAME || target->kind == AST_INDEX ||
			   target->kind == AST_MEMBER ||
			   (target->kind == AST_PREFIX && target->op == '*');

	if (!place)
		return NULL;
	if (is_read_only_name(checker, target))
		return reject(checker, target->loc, "D_OP_WRITE", "%.*s is read-only",
			      (int)(target->end - target->start), target->start);
	if (!names_place || !is_place(place))
		return reject(checker, ast->loc, "D_OP_LVAL",
			      "%s needs a variable, or a place in memory", token_spelling(ast->op));
	return place;
}

/* In Solaris such text is in the kernel, so scripts keep a pointer to it past the firing. */
static bool points_to_fact_text(const struct ir *value)
{
	if (value->type->kind != TYPE_POINTER || !is_text_type(value->type))
		return false;
	while (value->kind == IR_CONVERT && value->type->kind == TYPE_POINTER)
		value = value->operands[0];
	return value->kind == IR_FACT && value->type->kind == TYPE_STRING;
}

/* A char array would cut a longer text short, and other arrays cannot be assigned. */
static const struct type *implied_type(struct checker *checker, const struct ir *value)
{
	const struct type *type = value->type;

	if (points_to_fact_text(value))
		return checker->string_type;
	if (type->kind != TYPE_ARRAY)
		return type;
	if (type_is_char_array(type) && (type->target->is_signed || value->kind == IR_CONVERT))
		return checker->string_type;
	return pointer_to(checker, type->target);
}

/* Assigning 0 frees an element or a thread's variable, whatever its type. */
static bool frees(const struct ir *target, const struct ir *value)
{
	return is_null(value) && target->kind == IR_VARIABLE &&
	       (target->variable->key_count || target->variable->scope == SCOPE_THREAD);
}

static struct ir *assign(struct checker *checker, struct loc loc, struct ir *target,
			 struct ir *value)
{
	const struct type *type = target->type;

	if (frees(target, value))
		value = new_zero(checker, type, value->loc);
	else if (type->kind == TYPE_ARRAY && !type_is_char_array(type))
		return reject(checker, loc, "D_OP_ARRFUN", "an array cannot be assigned to");
	else if (fits(value, type))
		value = convert(checker, value, type);
	else
		return reject(checker, loc, "D_OP_INCOMPAT", "cannot assign %s to %s",
			      describe(checker, value), spell(checker, type));
	if (note_pointer_origin(checker, target, value, loc) < 0)
		return NULL;
	return new_ir(checker, IR_ASSIGN, type, loc, OPERANDS(target, value));
}

/* The assignment that declared a variable is checked again for each signature of its probes. */
static bool outgrows_own_variable(const struct ast *ast, const struct ir *target,
				  const struct ir *value)
{
	const struct ast *name = named_target(ast->first);

	return name && target->kind == IR_VARIABLE && is_integer(value) && is_integer(target) &&
	       loc_position(target->variable->loc) == loc_position(name->loc) &&
	       value->type->size > target->type->size;
}

static struct ir *update(struct checker *checker, const struct ast *ast, struct ir *right)
{
	struct ir *target;
	enum ir_operator op;

	if (!is_new_target(checker, ast->first))
		target = check_target(checker, ast);
	else if (is_integer(right))
		target = create_by_assignment(checker, ast->first, LONG_TYPE);
	else
		return reject_undefined(checker, named_target(ast->first), "D_VAR_UNDEF");
	right = target ? update_operand(checker, ast, target, right, &op) : NULL;
	if (!right)
		return NULL;

	struct ir *result =
		new_ir(checker, IR_UPDATE, target->type, ast->loc, OPERANDS(target, right));

	result->op = op;
	result->gives_old_value = ast->kind == AST_POSTFIX;
	return result;
}

struct ir *check_increment(struct checker *checker, const struct ast *ast)
{
	return update(checker, ast, new_integer(checker, INT_TYPE, 1, ast->loc));
}

struct ir *check_assignment(struct checker *checker, const struct ast *ast)
{
	if (is_aggregation(ast->first))
		return check_aggregate(checker, ast);

	struct ir *value = check_value(checker, ast->second);

	if (!value || ast->op != '=')
		return value ? update(checker, ast, value) : NULL;
	if (value->type->kind == TYPE_VOID)
		return reject(checker, ast->loc, "D_OP_INCOMPAT", "cannot assign %s to anything",
			      describe(checker, value));

	struct ir *target =
		is_new_target(checker, ast->first)
			? create_by_assignment(checker, ast->first, implied_type(checker, value))
			: check_target(checker, ast);

	if (target && outgrows_own_variable(ast, target, value))
		return reject(checker, ast->loc, "D_OP_INCOMPAT",
			      "this makes %s %s on one probe, but gives it %s on another; "
			      "declare it, or cast the value",
			      target->variable->name, spell(checker, target->type),
			      describe(checker, value));
	return target ? assign(checker, ast->loc, target, value) : NULL;
}
