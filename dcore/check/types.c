/* types.c - from the way a type is written to the type. */
#include <string.h>

#include "dcore/base/text.h"
#include "dcore/check/checker.h"

static const char *const space_prefixes[] = { "", "struct ", "union ", "enum " };

const struct type *pointer_to(struct checker *checker, const struct type *target)
{
	return type_pointer_to(checker->arena, target,
			       is_handle_type(target) ? sizeof(uint64_t)
						      : checker->program->word_size);
}

const struct type *in_program(struct checker *checker, const struct type *type, unsigned word_size)
{
	if (type->user_word_size)
		return type;
	if (type->kind == TYPE_POINTER)
		return pointer_to(checker, in_program(checker, type->target, word_size));
	if (type->kind == TYPE_ARRAY)
		return type_array_of(checker->arena, in_program(checker, type->target, word_size),
				     type->length);

	struct type *copy = arena_copy(checker->arena, type, sizeof(*type));

	copy->user_word_size = word_size;
	if (type_is_record(type))
		copy->aliased = type_unaliased(type);
	return copy;
}

const struct type *in_space_of(struct checker *checker, const struct type *type,
			       const struct ir *value)
{
	const struct type *from = value->type;
	bool is_address = from->kind == TYPE_POINTER || from->kind == TYPE_ARRAY;

	return type->kind == TYPE_POINTER && is_address && from->user_word_size
		       ? in_program(checker, type, from->user_word_size)
		       : type;
}

static void *explain_missing_type(struct checker *checker, enum type_namespace space,
				  const char *name)
{
	struct kernel_names *kernel = checker->request->kernel_names;
	const char *reason = kernel ? kernel->missing_types_reason(kernel) : NULL;
	struct nearest nearest = { .word = name };

	scope_offer_names(checker->scope, type_space(space), &nearest);
	suggest(checker, space_prefixes[space], &nearest);
	if (checker->program_absence && !nearest.best)
		diag_note(checker->diag, NO_LOC, "%s", checker->program_absence);
	if (reason && !nearest.best && !(checker->program_absence && strchr(name, '`')))
		diag_note(checker->diag, NO_LOC, "%s", reason);
	return NULL;
}

static const struct type *resolve_tag(struct checker *checker, const struct ast_type *ast,
				      const char *name)
{
	const struct symbol *symbol = record_symbol(checker, ast->space, name);
	const struct type *own =
		symbol->declaration ? NULL : find_own_type(checker, ast->space, name, ast->loc);

	return own || diag_failed(checker->diag) ? own : symbol->shell;
}

static const struct type *resolve_named(struct checker *checker, struct ast_type *ast)
{
	if (ast->fields)
		return define_tagged(checker, ast);

	bool is_record = ast->space == NAMESPACE_STRUCT || ast->space == NAMESPACE_UNION;
	const char *name = ast->name + (text_starts_with(ast->name, "D`") ? 2 : 0);

	if (is_record && !strchr(name, '`'))
		return resolve_tag(checker, ast, name);

	const struct symbol *symbol = find_symbol(checker, type_space(ast->space), name);

	if (symbol || diag_failed(checker->diag))
		return symbol ? symbol->type : NULL;

	const struct type *type = find_own_type(checker, ast->space, name, ast->loc);

	if (!type && !diag_failed(checker->diag))
		type = find_foreign_type(checker, ast->space, name, ast->loc);
	if (type || diag_failed(checker->diag))
		return type;
	if (ast->space == NAMESPACE_ENUM && !(checker->program_absence && strchr(name, '`')))
		return type_integer(4, true); /* whatever its enumerators are */
	reject(checker, ast->loc, "D_SYNTAX", "%s%s is not a known type",
	       space_prefixes[ast->space], name);
	return explain_missing_type(checker, ast->space, name);
}

bool is_left_to_kernel(struct checker *checker, const struct type *record)
{
	struct symbol **entry = table_find(&checker->shells, &record, sizeof(record));

	return entry && !(*entry)->declaration;
}

static const struct type *define_shell(struct checker *checker, const struct type *type,
				       struct loc loc, const char *tag)
{
	const struct type *shell = type_unaliased(type);
	struct symbol **entry = table_find(&checker->shells, &shell, sizeof(shell));

	if (!entry || type->size)
		return type;

	struct symbol *symbol = *entry;
	enum type_namespace space = shell->kind == TYPE_STRUCT ? NAMESPACE_STRUCT : NAMESPACE_UNION;

	if (symbol->declaration && resolve_symbol(checker, symbol) < 0)
		return NULL;
	if (shell->size)
		return shell;
	if (symbol->declaration)
		return reject(checker, loc, tag, "%s cannot hold itself", shell->name);
	type = find_foreign_type(checker, space,
				 type->user_word_size
					 ? arena_printf(checker->arena, "pid`%s", symbol->name)
					 : symbol->name,
				 loc);
	if (type || diag_failed(checker->diag))
		return type;
	reject(checker, loc, tag, "%s has not been defined", shell->name);
	return explain_missing_type(checker, space, symbol->name);
}

const struct type *complete_type(struct checker *checker, const struct type *type, struct loc loc,
				 const char *tag)
{
	const struct type *defined = define_shell(checker, type, loc, tag);

	if (!defined || !type->user_word_size)
		return defined;
	if (type_is_record(defined) && !defined->size)
		return reject(checker, loc, tag, "the program's DWARF has no one definition of %s",
			      spell(checker, type));
	return in_program(checker, defined, type->user_word_size);
}

const struct type *object_type(struct checker *checker, const struct type *type, struct loc loc)
{
	if (!type)
		return NULL;
	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
		return reject(checker, loc, "D_DECL_VOIDOBJ", "nothing can be of type %s",
			      spell(checker, type));
	return complete_type(checker, type, loc, "D_DECL_INCOMPLETE");
}

static const struct type *resolve_array(struct checker *checker, struct ast_type *ast,
					bool may_be_empty)
{
	const struct type *element =
		object_type(checker, resolve_type(checker, ast->target), ast->loc);
	int64_t length = 0;

	if (!element || (ast->length && check_constant(checker, ast->length, "D_DECL_ARRSUB",
						       "an array's length", &length) < 0))
		return NULL;
	if (ast->length && length < !may_be_empty)
		return reject(checker, ast->loc, "D_DECL_ARRSUB",
			      "an array's length must be positive");
	if (length > MAX_TYPE_BYTES || (uint64_t)length * element->size > MAX_TYPE_BYTES)
		return reject(checker, ast->loc, "D_DECL_ARRBIG",
			      "this array is too large: a type holds less than 2 GiB");
	return type_array_of(checker->arena, element, length);
}

const struct type *member_type(struct checker *checker, struct ast_type *ast)
{
	if (ast->kind == AST_TYPE_ARRAY)
		return resolve_array(checker, ast, true);
	return object_type(checker, resolve_type(checker, ast), ast->loc);
}

static const struct type *parameter_type(struct checker *checker, const struct ast_field *field)
{
	if (field->type->kind == AST_TYPE_KEYED)
		return reject(checker, field->loc, "D_DECL_PROTO_TYPE",
			      "a parameter cannot be an associative array");
	return resolve_type(checker, field->type);
}

const struct type **resolve_keys(struct checker *checker, const struct ast_type *array,
				 size_t *count)
{
	const struct ast_field *keys = array->fields;

	*count = ast_count_fields(keys);
	if (limit_keys(checker, *count, array->loc) < 0)
		return NULL;

	const struct type **types = arena_array(checker->arena, const struct type *, *count);

	for (const struct type **type = types; keys; keys = keys->next, type++) {
		*type = parameter_type(checker, keys);
		if (*type && (*type)->kind == TYPE_VOID)
			return reject(checker, keys->loc, "D_DECL_PROTO_TYPE",
				      "a key cannot be void");
		*type = object_type(checker, *type, keys->loc);
		if (!*type)
			return NULL;
	}
	return types;
}

static const struct type *resolve_function(struct checker *checker, struct ast_type *ast)
{
	const struct type *result = resolve_type(checker, ast->target);

	for (const struct ast_field *field = ast->fields; result && field; field = field->next) {
		const struct type *type = parameter_type(checker, field);

		if (!type)
			return NULL;
		if (type->kind == TYPE_VOID && field->name)
			return reject(checker, field->loc, "D_DECL_PROTO_NAME",
				      "a void parameter cannot have a name");
		if (type->kind == TYPE_VOID && ast->fields->next)
			return reject(checker, field->loc, "D_DECL_PROTO_VOID",
				      "void must be the only parameter");
	}
	if (!result)
		return NULL;

	struct type function = { .kind = TYPE_FUNCTION,
				 .target = result,
				 .depth = result->depth + 1 };

	return arena_copy(checker->arena, &function, sizeof(function));
}

static const struct type *resolve_by_kind(struct checker *checker, struct ast_type *ast)
{
	const struct type *target;

	switch (ast->kind) {
	case AST_TYPE_BASIC:
		return ast->basic;
	case AST_TYPE_STRING:
		return checker->string_type;
	case AST_TYPE_NAMED:
		return resolve_named(checker, ast);
	case AST_TYPE_POINTER:
		target = resolve_type(checker, ast->target);
		return target ? pointer_to(checker, target) : NULL;
	case AST_TYPE_ARRAY:
		return resolve_array(checker, ast, false);
	case AST_TYPE_FUNCTION:
		return resolve_function(checker, ast);
	default:
		return reject(checker, ast->loc, "D_DECL_DYNOBJ",
			      "only a variable or an inline can be an associative array");
	}
}

const struct type *resolve_type(struct checker *checker, struct ast_type *ast)
{
	if (!descend(checker, ast->loc))
		return NULL;

	const struct type *type = resolve_by_kind(checker, ast);

	ascend(checker);
	if (type && ast->is_userland)
		type = in_program(checker, type, checker->program->word_size);
	if (type && type->depth > MAX_NESTING)
		return reject(checker, ast->loc, "D_LIMIT",
			      "this type is nested too deeply: the limit is %d levels",
			      MAX_NESTING);
	return type;
}

const struct type *library_type(struct checker *checker, const char *text)
{
	const struct type **type = table_insert(&checker->spelled_types, text, strlen(text), NULL);

	if (*type)
		return *type;

	struct ast_type *ast = parse_type_text(&checker->syntax, text);
	struct scope *scope = checker->scope;

	checker->scope = &checker->library;
	*type = ast ? resolve_type(checker, ast) : NULL;
	checker->scope = scope;
	return *type;
}
