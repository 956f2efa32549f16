/* variable.c - make variables, and check their keys. */
#include <inttypes.h>
#include <string.h>

#include "dcore/check/convert.h"

enum {
	MAX_KEYS = 8,
	MAX_VARIABLE_BYTES = 64 << 20,
};

struct variable *new_variable(struct checker *checker, enum variable_scope scope, const char *name,
			      const struct type *type, struct loc loc)
{
	struct variable *variable = arena_new(checker->arena, struct variable);

	*variable = (struct variable){ .name = name,
				       .scope = scope,
				       .index = checker->program->variables.count,
				       .type = type,
				       .loc = loc };
	vec_push(&checker->program->variables, variable);
	checker->variable_bytes += type->size;
	if (checker->variable_bytes > MAX_VARIABLE_BYTES)
		reject(checker, loc, "D_LIMIT", "the variables are too large: the limit is %d MiB",
		       MAX_VARIABLE_BYTES >> 20);
	return variable;
}

static uint64_t smallest_element(const struct variable *array)
{
	uint64_t size = ELEMENT_OVERHEAD + array->type->size;

	for (size_t i = 0; i < array->key_count; i++)
		size += type_is_scalar(array->key_types[i]) ? sizeof(int64_t) : 1;
	return size;
}

int check_room_for_elements(struct checker *checker)
{
	int64_t room = checker->program->options->dynvarsize;

	vec_each(each, &checker->program->variables)
		if ((*each)->key_count && smallest_element(*each) > (uint64_t)room)
			return diag_error(checker->diag, (*each)->loc, "D_LIMIT",
					  "no element of %s fits in dynvarsize, %" PRId64 " bytes",
					  (*each)->name, room);
	return 0;
}

struct ir *new_reference(struct checker *checker, const struct variable *variable, struct ir **keys,
			 struct loc loc)
{
	struct ir *reference =
		new_ir(checker, IR_VARIABLE, variable->type, loc, keys, variable->key_count);

	reference->variable = variable;
	return reference;
}

struct ir *spill(struct checker *checker, struct ir *value, struct ir **store)
{
	struct variable *variable =
		new_variable(checker, SCOPE_CLAUSE, "(temporary)", value->type, value->loc);
	struct ir *reference = new_reference(checker, variable, NULL, value->loc);

	*store = new_ir(checker, IR_ASSIGN, value->type, value->loc, OPERANDS(reference, value));
	return reference;
}

int limit_keys(struct checker *checker, size_t count, struct loc loc)
{
	if (count <= MAX_KEYS)
		return 0;
	return diag_error(checker->diag, loc, "D_LIMIT", "an array has at most %d keys", MAX_KEYS);
}

const struct type *key_type(struct checker *checker, const struct ir *key)
{
	const struct type *type = key->type;

	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION || type->kind == TYPE_FLOAT)
		return reject(checker, key->loc, "D_KEY_TYPE", "%s cannot be a key",
			      describe(checker, key));
	return type_is_char_array(type) && !type_is_byte_array(type) ? checker->string_type : type;
}

/* Text that was cut to the length of a byte array would make two keys one. */
bool fits_key(const struct ir *key, const struct type *type)
{
	if (!type_is_byte_array(type) || is_null(key) || types_agree(key->type, type))
		return fits(key, type);
	return key->kind == IR_STRING && strlen(key->string) <= type->length;
}

struct ir **check_keys(struct checker *checker, const struct ast *index, const struct type **types,
		       size_t count)
{
	if (index->list_count != count)
		return reject(checker, index->loc, "D_PROTO_LEN", "%s takes %zu key%s, not %zu",
			      index->first->text, count, count == 1 ? "" : "s", index->list_count);

	struct ir **keys = check_key_values(checker, index);

	for (size_t i = 0; keys && i < count; i++) {
		if (!key_type(checker, keys[i]))
			return NULL;
		if (!fits_key(keys[i], types[i]))
			return reject(checker, keys[i]->loc, "D_PROTO_ARG",
				      "key %zu of %s must be %s, not %s", i + 1, index->first->text,
				      spell(checker, types[i]), describe(checker, keys[i]));
		keys[i] = convert(checker, keys[i], types[i]);
	}
	return keys;
}

/* An integer key is kept whole, so that a[1] does not make a[timestamp] lose bits. */
static const struct type **imply_key_types(struct checker *checker, struct ir **keys, size_t count)
{
	const struct type **types = arena_array(checker->arena, const struct type *, count);

	for (size_t i = 0; i < count; i++) {
		types[i] = is_integer(keys[i]) ? LONG_TYPE : key_type(checker, keys[i]);
		if (!types[i])
			return NULL;
		keys[i] = convert(checker, keys[i], types[i]);
	}
	return types;
}

struct ir *create_by_assignment(struct checker *checker, const struct ast *target,
				const struct type *type)
{
	const struct ast *name = target->kind == AST_INDEX ? target->first : target;
	size_t count = target->list_count;

	if (count && name->scope == SCOPE_CLAUSE)
		return reject(checker, name->loc, "D_ARR_LOCAL",
			      "an associative array cannot be clause-local");
	if (limit_keys(checker, count, target->loc) < 0)
		return NULL;

	struct ir **keys = check_key_values(checker, target);
	const struct type **key_types = keys ? imply_key_types(checker, keys, count) : NULL;

	if (!key_types)
		return NULL;
	if (!is_new_name(checker, name))
		return reject(checker, name->loc, "D_IDENT_UNDEF",
			      "%s is used in its own first key", name->text);

	struct symbol *symbol =
		scope_add(checker->scope, (enum symbol_space)name->scope, name->text);

	if (symbol->declaration)
		return reject(checker, name->loc, "D_OP_WRITE", "%s is read-only", name->text);
	symbol->state = SYMBOL_RESOLVED;
	symbol->variable = new_variable(checker, name->scope, name->text, type, name->loc);
	symbol->variable->key_types = key_types;
	symbol->variable->key_count = count;
	return new_reference(checker, symbol->variable, keys, name->loc);
}
