/* expression.c - check expressions and statements. */
#include <string.h>

#include "dcore/check/convert.h"

static struct ir *check_text(struct checker *checker, const struct ast *ast)
{
	struct ir *text = new_ir(checker, IR_STRING, checker->string_type, ast->loc, NULL, 0);

	text->string = ast->text;
	return text;
}

void *reject_untyped(struct checker *checker, const struct ast *symbol)
{
	int length = (int)(symbol->end - symbol->start);
	struct kernel_names *kernel = checker->request->kernel_names;
	const char *reason = checker->program_absence ?: kernel->missing_types_reason(kernel);

	reject(checker, symbol->loc, "D_SYM_NOTYPES",
	       "the %s does not record the type of %.*s; write *(TYPE *)&%.*s",
	       checker->program_absence ? "program" : "kernel", length, symbol->start, length,
	       symbol->start);
	if (reason)
		diag_note(checker->diag, NO_LOC, "%s", reason);
	return NULL;
}

/* The cast says what a kernel variable is. A string could be an array or a pointer, so it does not.
 */
static struct ir *read_untyped(struct checker *checker, const struct ast *ast, struct ir *variable,
			       const struct type *type)
{
	if (!type_is_scalar(type) || !is_constant(variable->operands[0]))
		return reject_untyped(checker, ast->first);
	return new_ir(
		checker, IR_LOAD, type, variable->loc,
		OPERANDS(new_narrowing(checker, pointer_to(checker, type), variable->operands[0])));
}

static bool takes_field_for_pointer(struct checker *checker, const struct ir *value,
				    const struct type *type)
{
	const struct probe *probe = checker->clause.probe;

	return value->kind == IR_ARGUMENT && probe && checker->has_one_probe &&
	       !checker->clause.dead_arms &&
	       is_field_taken_for_pointer(checker, probe, value->slot, type);
}

static struct ir *check_cast(struct checker *checker, const struct ast *ast)
{
	const struct type *type = resolve_type(checker, ast->type);
	struct ir *value = type ? check_operand(checker, ast->first) : NULL;

	if (!value)
		return NULL;
	if (value->type == &untyped_symbol)
		return read_untyped(checker, ast, value, type);
	if (takes_field_for_pointer(checker, value, type))
		return reject(checker, ast->loc, "D_CAST_INVAL",
			      "this field of the event is too small to be a pointer: for the "
			      "tracepoint's own arguments, write rawtp:::%s",
			      checker->clause.probe->name);
	if (!types_agree(value->type, type))
		value = numbered_handle(checker, value);
	if (node_of(value)->translation)
		return types_agree(value->type, type)
			       ? value
			       : reject(checker, ast->loc, "D_CAST_INVAL",
					"cannot cast a translation; select one of its members");
	type = complete_type(checker, in_space_of(checker, type, value), ast->loc, "D_CAST_INVAL");
	return type ? cast(checker, value, type, ast->loc) : NULL;
}

static struct ir *new_size(struct checker *checker, uint64_t size, struct loc loc)
{
	return new_integer(checker, type_long(checker->program->word_size, false), size, loc);
}

static struct ir *measure(struct checker *checker, const struct type *type, const struct ast *ast)
{
	struct loc loc = ast->loc;

	type = type ? complete_type(checker, type, loc, "D_SIZEOF_TYPE") : NULL;
	if (!type)
		return NULL;
	if (!type->size)
		return reject(checker, loc, "D_SIZEOF_TYPE", "%s has no size",
			      spell(checker, type));
	return new_size(checker, ast->op == TOKEN_SIZEOF ? type->size : type->alignment, loc);
}

static struct ir *check_sizeof(struct checker *checker, const struct ast *ast)
{
	if (ast->type)
		return measure(checker, resolve_type(checker, ast->type), ast);
	if (ast->first->kind == AST_TEXT && ast->op == TOKEN_SIZEOF)
		return new_size(checker, strlen(ast->first->text) + 1, ast->loc);

	struct ir *value = check_operand(checker, ast->first);

	if (value && ir_is_bit_field(value))
		return reject(checker, ast->loc, "D_SIZEOF_BITFIELD",
			      "a bit-field has no size in bytes");
	return value ? measure(checker, value->type, ast) : NULL;
}

static struct ir *check_offsetof(struct checker *checker, const struct ast *ast)
{
	const struct type *type = resolve_type(checker, ast->type);
	struct member member;

	type = type ? complete_type(checker, type, ast->loc, "D_OFFSETOF_TYPE") : NULL;
	if (!type)
		return NULL;
	if (!type_is_record(type))
		return reject(checker, ast->loc, "D_OFFSETOF_TYPE", "%s is not a struct or a union",
			      spell(checker, type));
	if (!find_member(type, ast->text, &member))
		return reject_member(checker, type, ast->text, ast->loc, "D_UNKNOWN");
	if (member.bit_width)
		return reject(checker, ast->loc, "D_OFFSETOF_BITFIELD",
			      "a bit-field has no offset in bytes");
	return new_size(checker, member.bit_offset / 8, ast->loc);
}

static struct ir *check_stringof(struct checker *checker, const struct ast *ast)
{
	struct ir *value = check_value(checker, ast->first);

	if (!value)
		return NULL;
	if (!type_is_scalar(value->type) && value->type->kind != TYPE_ARRAY &&
	    value->type->kind != TYPE_STRING)
		return reject(checker, ast->loc, "D_STRINGOF_TYPE",
			      "stringof needs an address or an array, not %s",
			      describe(checker, value));
	return to_string(checker, value);
}

static struct ir *check_xlate(struct checker *checker, const struct ast *ast)
{
	const struct type *output = resolve_type(checker, ast->type);
	struct ir *input = output ? check_operand(checker, ast->first) : NULL;

	return input ? translate(checker, output, input, ast->loc) : NULL;
}

static struct ir *check_prefix(struct checker *checker, const struct ast *ast)
{
	switch (ast->op) {
	case '*':
		return check_dereference(checker, ast);
	case '&':
		return check_address(checker, ast);
	case TOKEN_INCREMENT:
	case TOKEN_DECREMENT:
		return check_increment(checker, ast);
	case TOKEN_STRINGOF:
		return check_stringof(checker, ast);
	default:
		return check_unary(checker, ast);
	}
}

typedef struct ir *checking(struct checker *checker, const struct ast *ast);

static struct ir *check_comma(struct checker *checker, const struct ast *ast, checking *check_last)
{
	struct ir *first = check_statement(checker, ast->first);
	struct ir *last = first ? check_last(checker, ast->second) : NULL;

	return last ? new_after(checker, first, last) : NULL;
}

static struct ir *check_one_arm(struct checker *checker, const struct ast *ast, checking *check,
				bool is_dead)
{
	checker->clause.dead_arms += is_dead;

	struct ir *arm = check(checker, ast);

	checker->clause.dead_arms -= is_dead;
	return arm;
}

/* Only one arm runs, so the actions of the first do not come before those of the second. */
static bool check_arms(struct checker *checker, const struct ast *ast, checking *check_arm,
		       struct ir *parts[3])
{
	parts[0] = check_condition(checker, ast->first, "D_OP_SCALAR");

	unsigned before = checker->clause.earlier_actions;
	bool is_decided = parts[0] && is_constant(parts[0]);

	parts[1] = parts[0] ? check_one_arm(checker, ast->second, check_arm,
					    is_decided && !parts[0]->integer)
			    : NULL;
	if (!parts[1])
		return false;

	unsigned in_first = checker->clause.earlier_actions;

	checker->clause.earlier_actions = before;
	parts[2] = ast->third ? check_one_arm(checker, ast->third, check_arm,
					      is_decided && parts[0]->integer)
			      : new_ir(checker, IR_SEQUENCE, &type_void, ast->loc, NULL, 0);
	checker->clause.earlier_actions |= in_first;
	return parts[2];
}

static struct ir *choose(struct checker *checker, const struct type *type, struct loc loc,
			 struct ir *parts[3])
{
	return new_choice(checker, type, loc, parts[0], convert(checker, parts[1], type),
			  convert(checker, parts[2], type));
}

static struct ir *check_choice(struct checker *checker, const struct ast *ast)
{
	struct ir *parts[3];

	if (!check_arms(checker, ast, check_value, parts))
		return NULL;
	if (parts[1]->type->kind == TYPE_VOID || parts[2]->type->kind == TYPE_VOID)
		return reject(checker, ast->loc, "D_OP_ACT",
			      "an arm of this ?: has no value, so it can only be a statement");

	const struct type *type = common_type(checker, parts[1], parts[2]);

	if (!type)
		return reject(checker, ast->loc, "D_OP_INCOMPAT",
			      "the arms of ?: do not go together: %s and %s",
			      describe(checker, parts[1]), describe(checker, parts[2]));

	struct ir *choice = choose(checker, type, ast->loc, parts);

	if (choice->kind == IR_CHOICE && !is_constant(parts[0]) && type->size == 4 &&
	    type->is_signed && (node_of(parts[1])->wide || node_of(parts[2])->wide))
		node_of(choice)->wide = choose(checker, LONG_TYPE, ast->loc, parts);
	return choice;
}

static struct ir *check_by_kind(struct checker *checker, const struct ast *ast)
{
	switch (ast->kind) {
	case AST_NUMBER:
		return new_integer(checker, ast->number_type, ast->number, ast->loc);
	case AST_TEXT:
		return check_text(checker, ast);
	case AST_NAME:
		return check_name(checker, ast);
	case AST_AGGREGATION:
		return check_aggregation_name(checker, ast);
	case AST_CALL:
		return check_call(checker, ast);
	case AST_INDEX:
		return check_index(checker, ast);
	case AST_MEMBER:
		return check_member(checker, ast);
	case AST_PREFIX:
		return check_prefix(checker, ast);
	case AST_POSTFIX:
		return check_increment(checker, ast);
	case AST_BINARY:
		return ast->op == ',' ? check_comma(checker, ast, check_operand)
				      : check_arithmetic(checker, ast);
	case AST_ASSIGN:
		return check_assignment(checker, ast);
	case AST_CHOICE:
		return check_choice(checker, ast);
	case AST_CAST:
		return check_cast(checker, ast);
	case AST_SIZEOF:
		return check_sizeof(checker, ast);
	case AST_OFFSETOF:
		return check_offsetof(checker, ast);
	default:
		return check_xlate(checker, ast);
	}
}

static struct ir *within_limits(struct checker *checker, const struct ast *ast, checking *check)
{
	if (!descend(checker, ast->loc))
		return NULL;

	if (checker->scope != &checker->library)
		checker->last_use = ast->loc;

	struct ir *result = check(checker, ast);

	ascend(checker);
	return diag_failed(checker->diag) ? NULL : result;
}

struct ir *check_operand(struct checker *checker, const struct ast *ast)
{
	return within_limits(checker, ast, check_by_kind);
}

static struct ir *as_value(struct checker *checker, const struct ast *ast, struct ir *value)
{
	if (value && value->type == &untyped_symbol)
		return reject_untyped(checker, ast);
	return materialize(checker, value);
}

struct ir *check_value(struct checker *checker, const struct ast *ast)
{
	return as_value(checker, ast, check_operand(checker, ast));
}

static struct ir **check_each(struct checker *checker, const struct ast *list, size_t count,
			      checking *check)
{
	struct ir **results = arena_array(checker->arena, struct ir *, count);

	for (size_t i = 0; i < count; i++, list = list->next) {
		results[i] = check(checker, list);
		if (!results[i])
			return NULL;
	}
	return results;
}

static struct ir *check_key_value(struct checker *checker, const struct ast *ast)
{
	struct ir *value = numbered_handle(checker, check_operand(checker, ast));

	if (value && node_of(value)->translation && value->type->kind == TYPE_POINTER)
		return reject(checker, value->loc, "D_KEY_TYPE",
			      "a translated %s has no address to be a key; select a member",
			      spell(checker, value->type));
	return as_value(checker, ast, value);
}

struct ir **check_key_values(struct checker *checker, const struct ast *index)
{
	return check_each(checker, index->list, index->list_count, check_key_value);
}

struct ir *check_condition(struct checker *checker, const struct ast *ast, const char *tag)
{
	struct ir *value = check_value(checker, ast);

	if (!value)
		return NULL;
	if (type_is_scalar(value->type))
		return node_of(value)->wide ?: value;
	reject(checker, ast->loc, tag, "a condition must be an integer or a pointer, not %s",
	       describe(checker, value));
	if (value->type->kind == TYPE_STRING)
		diag_note(checker->diag, NO_LOC, "compare the string with \"\" or NULL");
	return NULL;
}

int read_constant(struct checker *checker, struct ir *constant, struct loc loc, const char *tag,
		  const char *what, int64_t *value)
{
	if (!is_constant(constant) || !is_integer(constant))
		return diag_error(checker->diag, loc, tag, "%s must be an integer constant", what);
	*value = convert(checker, constant, LONG_TYPE)->integer;
	return 0;
}

int check_constant(struct checker *checker, const struct ast *ast, const char *tag,
		   const char *what, int64_t *value)
{
	struct ir *constant = check_value(checker, ast);

	return constant ? read_constant(checker, constant, ast->loc, tag, what, value) : -1;
}

static struct ir *check_block(struct checker *checker, const struct ast *ast)
{
	struct ir **statements = check_each(checker, ast->list, ast->list_count, check_statement);

	if (!statements)
		return NULL;
	return new_ir(checker, IR_SEQUENCE, &type_void, ast->loc, statements, ast->list_count);
}

/* stack() or func(x) on its own prints its value. */
static struct ir *check_expression_statement(struct checker *checker, const struct ast *ast)
{
	struct ir *value = check_value(checker, ast);

	if (value && value->kind == IR_AGGREGATION)
		return reject_bare_aggregation(checker, value);
	if (value && (value->kind == IR_STACK || value->kind == IR_SYMBOL))
		return trace_implicitly(checker, ast, value);
	return value;
}

static struct ir *check_statement_by_kind(struct checker *checker, const struct ast *ast)
{
	struct ir *parts[3];

	if (ast->kind == AST_BLOCK)
		return check_block(checker, ast);
	if (ast->kind == AST_BINARY && ast->op == ',')
		return check_comma(checker, ast, check_statement);
	if (ast->kind != AST_IF && ast->kind != AST_CHOICE)
		return check_expression_statement(checker, ast);
	if (!check_arms(checker, ast, check_statement, parts))
		return NULL;
	return new_choice(checker, &type_void, ast->loc, parts[0], parts[1], parts[2]);
}

struct ir *check_statement(struct checker *checker, const struct ast *ast)
{
	return within_limits(checker, ast, check_statement_by_kind);
}
