#include "dcore/check/convert.h"

#include <string.h>

static bool is_pointer_like(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
}

static bool is_void_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER && type->target->kind == TYPE_VOID;
}

bool is_text_type(const struct type *type)
{
	return type->kind == TYPE_STRING || (is_pointer_like(type) && type_is_char(type->target));
}

/* Two programs, or two files of one, can each have a struct of one name. */
static bool have_one_layout(const struct type *a, const struct type *b)
{
	size_t count, other_count;

	if (!a->user_word_size || !b->user_word_size || !a->size || !b->size)
		return true;

	const struct member *left = type_members(a, &count), *right = type_members(b, &other_count);

	for (size_t i = 0; i < count && count == other_count; i++)
		if (left[i].bit_offset != right[i].bit_offset ||
		    left[i].type->size != right[i].type->size ||
		    strcmp(left[i].name ?: "", right[i].name ?: "") != 0)
			return false;
	return count == other_count && a->size == b->size;
}

bool types_agree(const struct type *a, const struct type *b)
{
	a = type_unaliased(a);
	b = type_unaliased(b);
	if (a == b || a->kind != b->kind)
		return a == b;
	switch (a->kind) {
	case TYPE_INTEGER:
	case TYPE_FLOAT:
		return a->size == b->size;
	case TYPE_POINTER:
		return types_agree(a->target, b->target);
	case TYPE_ARRAY:
		return a->length == b->length && types_agree(a->target, b->target);
	case TYPE_STRUCT:
	case TYPE_UNION:
		return a->name && b->name && strchr(a->name, ' ') && !strcmp(a->name, b->name) &&
		       have_one_layout(a, b);
	case TYPE_SYMBOL:
		return a->is_user == b->is_user && a->symbol_style == b->symbol_style;
	default:
		return true;
	}
}

static bool fits_pointer(const struct type *from, const struct type *pointer)
{
	if (from->kind == TYPE_STRING)
		return is_void_pointer(pointer) || type_is_char(pointer->target);
	if (from->user_word_size && pointer->user_word_size &&
	    from->user_word_size != pointer->user_word_size)
		return false;
	return is_pointer_like(from) && (is_void_pointer(from) || is_void_pointer(pointer) ||
					 types_agree(from->target, pointer->target));
}

/* Copying other bytes as text would stop at the first zero. */
static bool fits_byte_array(const struct type *from, const struct type *array)
{
	return from->kind == TYPE_STRING || types_agree(from, array) ||
	       (is_text_type(from) && from->target->is_signed);
}

bool fits(const struct ir *value, const struct type *type)
{
	const struct type *from = value->type;

	if (type->kind == TYPE_POINTER)
		return is_null(value) || fits_pointer(from, type);
	if (type_is_byte_array(type))
		return is_null(value) || fits_byte_array(from, type);
	if (is_text_type(type))
		return is_null(value) || is_text_type(from) || is_void_pointer(from);
	if (type->kind == TYPE_INTEGER)
		return is_integer(value);
	if (type_is_record(type) && from->size != type->size)
		return false;
	return type->kind != TYPE_VOID && types_agree(from, type);
}

struct ir *to_string(struct checker *checker, struct ir *value)
{
	if (value->type->kind == TYPE_STRING)
		return value;
	if (is_null(value))
		return new_zero(checker, checker->string_type, value->loc);
	if (!type_is_char_array(value->type) || !value->type->length)
		value = decay(checker, value);
	return new_ir(checker, IR_CONVERT, checker->string_type, value->loc, OPERANDS(value));
}

static struct ir *to_char_array(struct checker *checker, struct ir *value, const struct type *type)
{
	if (is_null(value))
		return new_zero(checker, type, value->loc);
	if (types_agree(value->type, type))
		return value;
	return new_ir(checker, IR_CONVERT, type, value->loc, OPERANDS(to_string(checker, value)));
}

struct ir *convert(struct checker *checker, struct ir *value, const struct type *type)
{
	const struct type *from = value->type;

	if (type->kind == TYPE_STRING)
		return to_string(checker, value);
	if (type_is_char_array(type))
		return to_char_array(checker, value, type);
	if (!type_is_scalar(type) || from == type)
		return value;
	if (node_of(value)->wide && type->size == 8)
		return convert(checker, node_of(value)->wide, type);
	if (is_integer(value) && type->kind == TYPE_INTEGER && from->size == type->size &&
	    from->is_signed == type->is_signed &&
	    type_is_short_address(from) == type_is_short_address(type))
		return value;
	return new_narrowing(checker, type, decay(checker, value));
}

struct ir *cast(struct checker *checker, struct ir *value, const struct type *type, struct loc loc)
{
	const struct type *from = value->type;
	bool has_address =
		type_is_scalar(from) || from->kind == TYPE_ARRAY || from->kind == TYPE_STRING;

	if (type->kind == TYPE_VOID && value->kind != IR_AGGREGATION)
		return new_after(checker, value, new_ir(checker, IR_SEQUENCE, type, loc, NULL, 0));
	if (has_address && type->kind == TYPE_STRING)
		return to_string(checker, value);
	if (has_address && type_is_scalar(type))
		return new_narrowing(checker, type, decay(checker, value));
	if (fits(value, type))
		return convert(checker, value, type);
	return reject(checker, loc, "D_CAST_INVAL", "cannot cast %s to %s",
		      describe(checker, value), spell(checker, type));
}

const struct type *promoted_type(const struct ir *value)
{
	const struct type *type = value->type;

	if (type->size < 4 || (ir_is_bit_field(value) && value->bit_width < 32))
		return INT_TYPE;
	return type->enumerators ? type_integer(type->size, type->is_signed) : type;
}

const struct type *arithmetic_type(const struct ir *a, const struct ir *b)
{
	const struct type *left = promoted_type(a), *right = promoted_type(b);

	if (left->size != right->size)
		return left->size > right->size ? left : right;
	if (left->is_signed == right->is_signed)
		return type_is_short_address(right) ? right : left;
	return left->is_signed ? right : left;
}

static const struct type *decayed_type(struct checker *checker, const struct type *type)
{
	return type->kind == TYPE_ARRAY ? pointer_to(checker, type->target) : type;
}

const struct type *common_type(struct checker *checker, const struct ir *a, const struct ir *b)
{
	const struct type *string = checker->string_type;
	bool are_bytes = type_is_byte_array(a->type) && type_is_byte_array(b->type);

	if (is_integer(a) && is_integer(b))
		return arithmetic_type(a, b);
	if (are_bytes && types_agree(a->type, b->type))
		return a->type;
	if (a->type->kind == TYPE_STRING || b->type->kind == TYPE_STRING ||
	    (!are_bytes && type_is_char_array(a->type) && type_is_char_array(b->type)))
		return fits(a, string) && fits(b, string) ? string : NULL;

	const struct type *left = decayed_type(checker, a->type);
	const struct type *right = decayed_type(checker, b->type);

	if (fits(b, left))
		return left;
	return fits(a, right) ? right : NULL;
}
