/*
 * access.c - check members, subscripts, * and &.
 *
 * A part of something in memory is a load from its own address, so that reading p->a.b[2] reads
 * no more than that element.
 */
#include <inttypes.h>

#include "dcore/check/convert.h"

static struct ir *load(struct checker *checker, const struct type *type, struct ir *address,
		       struct ir *offset, struct loc loc)
{
	address = new_offset(checker, pointer_to(checker, type), address, offset);
	return new_ir(checker, IR_LOAD, type, loc, OPERANDS(address));
}

static struct ir *part_of(struct checker *checker, struct ir *whole, const struct type *type,
			  struct ir *offset, struct loc loc)
{
	if (whole->type->user_word_size)
		type = in_program(checker, type, checker->program->word_size);
	if (whole->kind == IR_LOAD)
		return load(checker, type, whole->operands[0], offset, loc);
	if (whole->kind == IR_FIELD && is_constant(offset) && is_constant(whole->operands[1])) {
		offset = new_binary(checker, OP_ADD, LONG_TYPE, loc, whole->operands[1], offset);
		whole = whole->operands[0];
	}
	return new_ir(checker, IR_FIELD, type, loc, OPERANDS(whole, offset));
}

static bool is_in_variable(const struct ir *value)
{
	return ir_whole(value)->kind == IR_VARIABLE;
}

static struct ir *address_of(struct checker *checker, struct ir *value, const struct type *pointer)
{
	struct ir *store = NULL;

	if (value->kind == IR_LOAD)
		return new_narrowing(checker, pointer, value->operands[0]);
	if (!is_in_variable(value))
		value = spill(checker, value, &store);
	return new_after(checker, store,
			 new_ir(checker, IR_ADDRESS, pointer, value->loc, OPERANDS(value)));
}

struct ir *decay(struct checker *checker, struct ir *value)
{
	if (value->type->kind == TYPE_ARRAY)
		return address_of(checker, value, pointer_to(checker, value->type->target));
	if (value->type->kind != TYPE_STRING)
		return value;

	const struct type *text = pointer_to(checker, type_integer(1, true));

	if (is_constant(value))
		return new_zero(checker, text, value->loc);
	return new_ir(checker, IR_CONVERT, text, value->loc, OPERANDS(value));
}

struct ir *scale(struct checker *checker, const struct type *pointer, struct ir *count)
{
	const struct type *element =
		complete_type(checker, pointer->target, count->loc, "D_OP_INCOMPLETE");

	if (!element)
		return NULL;
	count = convert(checker, count, LONG_TYPE);
	if (element->size == 1)
		return count;
	return new_binary(checker, OP_MULTIPLY, LONG_TYPE, count->loc, count,
			  new_integer(checker, LONG_TYPE, element->size, count->loc));
}

static struct ir *element_of(struct checker *checker, struct ir *base, struct ir *index,
			     struct loc loc)
{
	if (base->type->kind != TYPE_ARRAY)
		base = decay(checker, base);

	const struct type *element = base->type->target;

	if (element->kind == TYPE_VOID || element->kind == TYPE_FUNCTION)
		return reject(checker, loc,
			      element->kind == TYPE_VOID ? "D_DEREF_VOID" : "D_DEREF_FUNC",
			      "cannot read through %s; cast it first", spell(checker, base->type));
	element = complete_type(checker, element, loc, "D_OP_INCOMPLETE");

	struct ir *offset = element ? scale(checker, base->type, index) : NULL;

	if (!offset)
		return NULL;
	if (base->type->kind == TYPE_POINTER)
		return load(checker, element, base, offset, loc);
	/* In traced memory, a short array at the end of a struct often runs on. */
	if (base->kind != IR_LOAD && is_constant(index) &&
	    (uint64_t)index->integer >= base->type->length)
		return reject(checker, index->loc, "D_ARR_BOUNDS", "%s has no element %" PRId64,
			      spell(checker, base->type), index->integer);

	struct ir *part = part_of(checker, base, element, offset, loc);

	if (base->kind == IR_LOAD && !is_constant(offset) && base->type->length > 1 &&
	    base->type->size <= UINT32_MAX && part->operands[0]->kind == IR_BINARY)
		part->operands[0]->array_size = base->type->size;
	return part;
}

static bool has_elements(const struct ir *value)
{
	enum type_kind kind = value->type->kind;

	return kind == TYPE_POINTER || kind == TYPE_ARRAY || kind == TYPE_STRING;
}

struct ir *dereference(struct checker *checker, struct ir *pointer, struct loc loc)
{
	const struct translation *translation = node_of(pointer)->translation;

	if (!has_elements(pointer))
		return reject(checker, loc, "D_DEREF_NONPTR", "* needs a pointer, not %s",
			      describe(checker, pointer));
	if (!translation)
		return element_of(checker, pointer, new_zero(checker, LONG_TYPE, loc), loc);

	struct ir *record = copy_ir(checker, pointer);

	record->type = translation->translator->output;
	return record;
}

struct ir *check_dereference(struct checker *checker, const struct ast *ast)
{
	struct ir *pointer = check_operand(checker, ast->first);
	struct ir *value = pointer ? dereference(checker, pointer, ast->loc) : NULL;

	return value && is_handle(value) ? translate_handle(checker, value) : value;
}

struct ir *check_index(struct checker *checker, const struct ast *ast)
{
	if (is_args(ast->first))
		return check_argument_by_index(checker, ast);
	if (ast->first->kind == AST_AGGREGATION)
		return reject(checker, ast->loc, "D_AGG_NULL",
			      "an aggregation cannot be read; assign to it, or use printa()");
	if (is_new_counter(checker, ast))
		return create_by_assignment(checker, ast, LONG_TYPE);

	struct ir *keyed = ast->first->kind == AST_NAME ? check_keyed_name(checker, ast) : NULL;

	if (keyed || diag_failed(checker->diag))
		return keyed;

	struct ir *base = check_value(checker, ast->first);
	struct ir *index = base ? check_value(checker, ast->list) : NULL;

	if (!index)
		return NULL;
	if (!has_elements(base))
		return reject(checker, ast->loc, "D_IDENT_BADREF", "%s has no elements",
			      describe(checker, base));
	if (ast->list_count > 1 || !is_integer(index))
		return reject(checker, ast->loc, "D_ARR_BADREF", "%s takes one integer index",
			      spell(checker, base->type));
	if (base->type->kind == TYPE_STRING && base->kind != IR_STRING && is_constant(index) &&
	    index->integer >= (int64_t)base->type->size && !checker->clause.dead_arms)
		return reject(checker, index->loc, "D_ARR_BOUNDS",
			      "a string has no element %" PRId64 ": strsize is %" PRIu64,
			      index->integer, base->type->size);
	return element_of(checker, base, index, ast->loc);
}

static struct ir *select_member(struct checker *checker, struct ir *record,
				const struct member *member, struct loc loc)
{
	struct ir *offset = new_integer(checker, LONG_TYPE, member->bit_offset / 8, loc);
	struct ir *part = part_of(checker, record, member->type, offset, loc);

	part->bit_offset = member->bit_offset % 8;
	part->bit_width = member->bit_width;
	return part;
}

/*
 * With no type for a struct, the kernel may yet know where one member is: see kernel_names.
 * NULL with no error if it does not.
 */
static struct ir *member_without_type(struct checker *checker, struct ir *pointer,
				      const struct ast *ast)
{
	struct kernel_names *kernel = checker->request->kernel_names;
	const struct type *record = type_unaliased(pointer->type->target), *type = NULL;
	uint64_t offset;
	DIAG(cause);

	if (!kernel || pointer->type->kind != TYPE_POINTER || record->size ||
	    pointer->type->user_word_size || node_of(pointer)->translation ||
	    !is_left_to_kernel(checker, record))
		return NULL;

	autofree char *name = xasprintf("%s.%s", record->name, ast->text);

	if (kernel->find_symbol(kernel, NULL, name, ast->loc, &offset, &type, &cause) == 0 && type)
		return load(checker, type, pointer,
			    new_integer(checker, LONG_TYPE, offset, ast->loc), ast->loc);
	if (diag_failed(&cause) && !cause.tag)
		diag_forward(checker->diag, &cause);
	return NULL;
}

/* The left side of . or ->. */
static struct ir *check_holder(struct checker *checker, const struct ast *ast)
{
	struct ir *value = check_operand(checker, ast->first);

	value = value ? thread_with_member(checker, value, ast->text) : NULL;
	if (!value)
		return NULL;

	const struct type *type = value->type;
	bool is_pointer = type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;

	if (type == &untyped_symbol)
		return reject_untyped(checker, ast->first);
	if (ast->op == TOKEN_ARROW && !is_pointer)
		return reject(checker, ast->loc, "D_OP_PTR", "-> needs a pointer, not %s%s",
			      describe(checker, value), type_is_record(type) ? "; use ." : "");
	if (!type_is_record(ast->op == '.' ? type : type->target))
		return reject(checker, ast->loc, "D_OP_SOU", "%s has no members%s",
			      describe(checker, value),
			      is_pointer && type_is_record(type->target) ? "; use ->" : "");
	return value;
}

struct ir *check_member(struct checker *checker, const struct ast *ast)
{
	if (is_args(ast->first))
		return check_argument_by_name(checker, ast);

	struct ir *record = check_holder(checker, ast);
	struct member member;

	if (record && ast->op == TOKEN_ARROW) {
		struct ir *found = member_without_type(checker, record, ast);

		if (found || diag_failed(checker->diag))
			return found;
		record = dereference(checker, record, ast->loc);
	}
	if (record && is_handle(record))
		record = translate_handle(checker, record);
	if (!record)
		return NULL;
	if (!find_member(record->type, ast->text, &member))
		return reject_member(checker, record->type, ast->text, ast->loc, "D_TYPE_MEMBER");
	if (node_of(record)->translation)
		return translated_member(checker, record, &member, ast->loc);
	return select_member(checker, record, &member, ast->loc);
}

struct ir *check_address(struct checker *checker, const struct ast *ast)
{
	struct ir *value = check_operand(checker, ast->first);

	if (!value)
		return NULL;
	if (value->kind == IR_VARIABLE || value->kind == IR_AGGREGATION)
		return reject(checker, ast->loc, "D_ADDROF_VAR",
			      "a variable has no address; alloca() gives memory that has one");
	if (ir_is_bit_field(value))
		return reject(checker, ast->loc, "D_ADDROF_BITFIELD", "a bit-field has no address");
	if (value->kind != IR_LOAD && !is_in_variable(value))
		return reject(checker, ast->loc, "D_ADDROF_LVAL", "this value has no address");
	if (value->type == &untyped_symbol)
		return value->operands[0];
	return address_of(checker, value, pointer_to(checker, value->type));
}
