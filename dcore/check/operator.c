/* operator.c - check arithmetic, comparison and logic. */
#include <string.h>

#include "dcore/base/linux.h"
#include "dcore/base/text.h"
#include "dcore/check/convert.h"

static const struct operator_row {
	int token, assigning_token;
	enum ir_operator op;
	const char *tag; /* for operands of the wrong type */
} operators[] = {
	{ '+', TOKEN_ADD_ASSIGN, OP_ADD, "D_OP_INCOMPAT" },
	{ '-', TOKEN_SUBTRACT_ASSIGN, OP_SUBTRACT, "D_OP_INCOMPAT" },
	{ '*', TOKEN_MULTIPLY_ASSIGN, OP_MULTIPLY, "D_OP_ARITH" },
	{ '/', TOKEN_DIVIDE_ASSIGN, OP_DIVIDE, "D_OP_ARITH" },
	{ '%', TOKEN_REMAINDER_ASSIGN, OP_REMAINDER, "D_OP_INT" },
	{ TOKEN_SHIFT_LEFT, TOKEN_SHIFT_LEFT_ASSIGN, OP_SHIFT_LEFT, "D_OP_INT" },
	{ TOKEN_SHIFT_RIGHT, TOKEN_SHIFT_RIGHT_ASSIGN, OP_SHIFT_RIGHT, "D_OP_INT" },
	{ '&', TOKEN_BIT_AND_ASSIGN, OP_BIT_AND, "D_OP_INT" },
	{ '|', TOKEN_BIT_OR_ASSIGN, OP_BIT_OR, "D_OP_INT" },
	{ '^', TOKEN_BIT_XOR_ASSIGN, OP_BIT_XOR, "D_OP_INT" },
	{ TOKEN_EQUAL, 0, OP_EQUAL, "D_OP_INCOMPAT" },
	{ TOKEN_NOT_EQUAL, 0, OP_NOT_EQUAL, "D_OP_INCOMPAT" },
	{ '<', 0, OP_LESS, "D_OP_INCOMPAT" },
	{ TOKEN_LESS_EQUAL, 0, OP_LESS_EQUAL, "D_OP_INCOMPAT" },
	{ '>', 0, OP_GREATER, "D_OP_INCOMPAT" },
	{ TOKEN_GREATER_EQUAL, 0, OP_GREATER_EQUAL, "D_OP_INCOMPAT" },
	{ 0, TOKEN_INCREMENT, OP_ADD, "D_OP_SCALAR" },
	{ 0, TOKEN_DECREMENT, OP_SUBTRACT, "D_OP_SCALAR" },
};

static const struct operator_row *find_operator(int token)
{
	const struct operator_row *row = operators;

	while (row->token != token && row->assigning_token != token)
		row++;
	return row;
}

static void *reject_operands(struct checker *checker, const struct ast *ast, const struct ir *left,
			     const struct ir *right)
{
	const char *tag = find_operator(ast->op)->tag, *op = token_spelling(ast->op);

	if (!ast->second)
		return reject(checker, ast->loc, tag, "%s does not apply to %s", op,
			      describe(checker, left));
	return reject(checker, ast->loc, tag, "%s does not apply to %s and %s", op,
		      describe(checker, left), describe(checker, right));
}

static bool is_shift(enum ir_operator op)
{
	return op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
}

static bool is_int(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->size == 4 && type->is_signed;
}

static bool is_literal(const struct ast *ast)
{
	if (ast->kind == AST_BINARY)
		return is_literal(ast->first) && is_literal(ast->second);
	return ast->kind == AST_PREFIX ? is_literal(ast->first) : ast->kind == AST_NUMBER;
}

/* An inline that is 0 may be guarded by a test of itself, so only a literal is refused. */
static bool divisor_is_sound(struct checker *checker, const struct ast *ast, enum ir_operator op,
			     const struct ir *right)
{
	if ((op == OP_DIVIDE || op == OP_REMAINDER) && is_null(right) && !node_of(right)->wide &&
	    is_literal(ast->second))
		return reject(checker, ast->loc, "D_DIV_ZERO", "division by zero");
	return true;
}

static struct ir *compute_in(struct checker *checker, const struct type *type, enum ir_operator op,
			     struct loc loc, struct ir *left, struct ir *right)
{
	if (!is_shift(op))
		right = convert(checker, right, type);
	return new_binary(checker, op, op >= OP_EQUAL ? INT_TYPE : type, loc,
			  convert(checker, left, type), right);
}

static struct ir *with_wide(struct ir *narrow, struct ir *wide)
{
	if (!is_constant(narrow) || !is_constant(wide) || narrow->integer != wide->integer)
		node_of(narrow)->wide = wide;
	return narrow;
}

/* See `wide` in node.h. */
static struct ir *compute(struct checker *checker, enum ir_operator op, struct loc loc,
			  struct ir *left, struct ir *right)
{
	const struct type *type = is_shift(op) ? promoted_type(left) : arithmetic_type(left, right);
	bool can_overflow = op <= OP_MULTIPLY || op == OP_SHIFT_LEFT;
	bool operand_may_have = node_of(left)->wide || node_of(right)->wide;

	if (!is_int(type) || (!can_overflow && !operand_may_have))
		return compute_in(checker, type, op, loc, left, right);

	struct ir *wide = compute_in(checker, LONG_TYPE, op, loc, left, right);

	if (op >= OP_EQUAL)
		return wide;
	if (can_overflow)
		return with_wide(compute_in(checker, type, op, loc, left, right), wide);
	return with_wide(new_narrowing(checker, type, wide), wide);
}

static bool is_steppable(const struct type *type)
{
	if (type->kind != TYPE_POINTER)
		return type->kind == TYPE_ARRAY || type->kind == TYPE_STRING;
	return type->target->kind != TYPE_VOID && type->target->kind != TYPE_FUNCTION;
}

static struct ir *step_pointer(struct checker *checker, enum ir_operator op, struct ir *start,
			       struct ir *count)
{
	struct ir *pointer = decay(checker, start);
	struct ir *bytes = scale(checker, pointer->type, count);

	if (!bytes)
		return NULL;
	if (op == OP_SUBTRACT)
		bytes = new_unary(checker, OP_NEGATE, bytes->type, bytes->loc, bytes);
	pointer = new_offset(checker, pointer->type, pointer, bytes);
	return start->type->kind == TYPE_STRING ? to_string(checker, pointer) : pointer;
}

static struct ir *subtract_pointers(struct checker *checker, const struct ast *ast, struct ir *left,
				    struct ir *right)
{
	left = decay(checker, left);
	right = decay(checker, right);
	if (!types_agree(left->type, right->type))
		return reject_operands(checker, ast, left, right);

	struct ir *size = scale(checker, left->type, new_integer(checker, LONG_TYPE, 1, ast->loc));
	struct ir *bytes = compute_in(checker, LONG_TYPE, OP_SUBTRACT, ast->loc, left, right);

	return size ? new_binary(checker, OP_DIVIDE, LONG_TYPE, ast->loc, bytes, size) : NULL;
}

/* The kernel cuts a name short, so the script would find nothing and never know why. */
static void warn_of_long_name(struct checker *checker, const struct ir *name, const struct ir *text)
{
	struct strbuf *warnings = checker->request->warnings;
	STRBUF(line);

	if (!warnings || name->kind != IR_FACT ||
	    (name->fact != FACT_EXECNAME && name->fact != FACT_TASK_FNAME) ||
	    text->kind != IR_STRING || strlen(text->string) <= LONGEST_EXECNAME)
		return;
	strbuf_printf(&line, "%s has at most %d bytes, so it is never \"",
		      name->fact == FACT_EXECNAME ? "execname" : "pr_fname", LONGEST_EXECNAME);
	text_escape(&line, text->string, strlen(text->string));
	strbuf_puts(&line, "\": use \"");
	text_escape(&line, text->string, LONGEST_EXECNAME);
	strbuf_puts(&line, "\"\n");
	if (!strstr(strbuf_text(warnings), line.bytes))
		strbuf_puts(warnings, line.bytes);
}

static struct ir *compare(struct checker *checker, const struct ast *ast, enum ir_operator op,
			  struct ir *left, struct ir *right)
{
	const struct type *type = common_type(checker, left, right);

	if (type_is_byte_array(left->type) && type_is_byte_array(right->type)) {
		reject_operands(checker, ast, left, right);
		diag_note(checker->diag, NO_LOC, "compare their elements, or use stringof on text");
		return NULL;
	}
	if (!type || (type->kind != TYPE_POINTER && type->kind != TYPE_STRING))
		return reject_operands(checker, ast, left, right);
	if (op == OP_EQUAL || op == OP_NOT_EQUAL) {
		warn_of_long_name(checker, left, right);
		warn_of_long_name(checker, right, left);
	}
	return compute_in(checker, type, op, ast->loc, left, right);
}

static struct ir *negate(struct checker *checker, struct ir *condition)
{
	return new_unary(checker, OP_NOT, INT_TYPE, condition->loc, condition);
}

static struct ir *check_logic(struct checker *checker, const struct ast *ast)
{
	struct ir *left = check_condition(checker, ast->first, "D_OP_SCALAR");
	struct ir *right = left ? check_condition(checker, ast->second, "D_OP_SCALAR") : NULL;

	if (!right)
		return NULL;
	if (ast->op == TOKEN_XOR)
		return new_binary(checker, OP_NOT_EQUAL, INT_TYPE, ast->loc, negate(checker, left),
				  negate(checker, right));
	return new_logical(checker, ast->op == TOKEN_AND ? IR_AND : IR_OR, ast->loc, left, right);
}

struct ir *check_arithmetic(struct checker *checker, const struct ast *ast)
{
	if (ast->op == TOKEN_AND || ast->op == TOKEN_OR || ast->op == TOKEN_XOR)
		return check_logic(checker, ast);

	enum ir_operator op = find_operator(ast->op)->op;
	struct ir *left = check_value(checker, ast->first);
	struct ir *right = left ? check_value(checker, ast->second) : NULL;

	if (!right || !divisor_is_sound(checker, ast, op, right))
		return NULL;
	if (is_integer(left) && is_integer(right))
		return compute(checker, op, ast->loc, left, right);
	if (op >= OP_EQUAL)
		return compare(checker, ast, op, left, right);
	if (op <= OP_SUBTRACT && is_steppable(left->type) && is_integer(right))
		return step_pointer(checker, op, left, right);
	if (op == OP_ADD && is_integer(left) && is_steppable(right->type))
		return step_pointer(checker, op, right, left);
	if (op == OP_SUBTRACT && is_steppable(left->type) && is_steppable(right->type))
		return subtract_pointers(checker, ast, left, right);
	return reject_operands(checker, ast, left, right);
}

struct ir *check_unary(struct checker *checker, const struct ast *ast)
{
	if (ast->op == '!') {
		struct ir *condition = check_condition(checker, ast->first, "D_OP_SCALAR");

		return condition ? negate(checker, condition) : NULL;
	}

	struct ir *value = check_value(checker, ast->first);

	if (!value)
		return NULL;
	if (!is_integer(value))
		return reject(checker, ast->loc, ast->op == '~' ? "D_OP_INT" : "D_OP_ARITH",
			      "%s does not apply to %s", token_spelling(ast->op),
			      describe(checker, value));

	const struct type *type = promoted_type(value);
	enum ir_operator op = ast->op == '~' ? OP_COMPLEMENT : OP_NEGATE;
	struct ir *wide = node_of(value)->wide;

	value = convert(checker, value, type);
	if (ast->op == '+')
		return value;
	value = new_unary(checker, op, type, ast->loc, value);
	return wide ? with_wide(value, new_unary(checker, op, LONG_TYPE, ast->loc, wide)) : value;
}

struct ir *update_operand(struct checker *checker, const struct ast *ast, const struct ir *target,
			  struct ir *right, enum ir_operator *op)
{
	const struct type *left = target->type;

	*op = find_operator(ast->op)->op;
	if (!divisor_is_sound(checker, ast, *op, right))
		return NULL;
	if (is_integer(target) && is_integer(right))
		return convert(checker, right,
			       is_shift(*op) ? promoted_type(target)
					     : arithmetic_type(target, right));
	if (*op > OP_SUBTRACT)
		return reject_operands(checker, ast, target, right);
	if ((left->kind == TYPE_POINTER && !is_steppable(left)) ||
	    (right->type->kind == TYPE_POINTER && !is_steppable(right->type)))
		return reject(checker, ast->loc, "D_OP_VFPTR",
			      "%s needs a pointer to something with a size",
			      token_spelling(ast->op));
	if (left->kind != TYPE_POINTER || !is_integer(right))
		return reject_operands(checker, ast, target, right);
	return scale(checker, left, right);
}
