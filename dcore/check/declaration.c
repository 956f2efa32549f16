/*
 * declaration.c - put declarations into scopes, and resolve them.
 *
 * A script's declaration is resolved at once. A library's waits for its first use, which keeps
 * start-up quick, leaves the kernel's types unloaded, and makes the order of files irrelevant.
 */
#include <string.h>

#include "dcore/check/convert.h"

static enum symbol_space space_of(const struct ast_declaration *declaration)
{
	if (declaration->kind == DECLARE_TYPEDEF)
		return SYMBOLS_TYPEDEF;
	if (declaration->kind == DECLARE_TAG)
		return type_space(declaration->type->space);
	return (enum symbol_space)declaration->scope;
}

static void resolve_typedef(struct checker *checker, struct symbol *symbol)
{
	const struct type *type = resolve_type(checker, symbol->declaration->type);
	int64_t alignment;

	if (!type || check_alignment(checker, &symbol->declaration->attributes, &alignment) < 0)
		return;

	struct type *alias = arena_copy(checker->arena, type, sizeof(*type));

	alias->name = symbol->name;
	alias->alignment = alignment ?: type->alignment;
	alias->aliased = type_unaliased(type);
	alias->is_address |= !strcmp(alias->name, "uintptr_t") || !strcmp(alias->name, "intptr_t");
	symbol->type = alias;
}

/* Of a variable or an inline. */
static void resolve_value(struct checker *checker, struct symbol *symbol)
{
	const struct ast_declaration *declaration = symbol->declaration;
	struct ast_type *ast = declaration->type;

	if (ast->kind == AST_TYPE_KEYED) {
		symbol->key_types = resolve_keys(checker, ast, &symbol->key_count);
		if (!symbol->key_types)
			return;
		ast = ast->target;
	}
	if (ast->kind == AST_TYPE_ARRAY && !ast->length)
		reject(checker, ast->loc, "D_DECL_ARRNULL", "%s needs a length or key types",
		       symbol->name);
	else if (symbol->key_count && declaration->scope == SCOPE_CLAUSE)
		reject(checker, declaration->loc, "D_DECL_LOCASSC",
		       "an associative array cannot be clause-local");
	else
		symbol->type = object_type(checker, resolve_type(checker, ast), declaration->loc);
}

static void resolve_variable(struct checker *checker, struct symbol *symbol)
{
	resolve_value(checker, symbol);
	if (!symbol->type)
		return;
	symbol->variable = new_variable(checker, symbol->declaration->scope, symbol->name,
					symbol->type, symbol->loc);
	symbol->variable->key_types = symbol->key_types;
	symbol->variable->key_count = symbol->key_count;
}

static void resolve_by_kind(struct checker *checker, struct symbol *symbol)
{
	switch (symbol->declaration->kind) {
	case DECLARE_TYPEDEF:
		resolve_typedef(checker, symbol);
		break;
	case DECLARE_TAG:
		symbol->type = resolve_type(checker, symbol->declaration->type);
		break;
	case DECLARE_VARIABLE:
		resolve_variable(checker, symbol);
		break;
	default:
		resolve_value(checker, symbol);
	}
}

int resolve_symbol(struct checker *checker, struct symbol *symbol)
{
	if (symbol->state != SYMBOL_DECLARED)
		return 0;

	struct scope *scope = checker->scope;
	const struct binding *bindings = checker->bindings;

	checker->scope = symbol->scope;
	checker->bindings = NULL;
	symbol->state = SYMBOL_BUSY;
	resolve_by_kind(checker, symbol);
	symbol->state = diag_failed(checker->diag) ? SYMBOL_DECLARED : SYMBOL_RESOLVED;
	checker->scope = scope;
	checker->bindings = bindings;
	return diag_failed(checker->diag) ? -1 : 0;
}

/* An enumerator does not exist yet for those that come before it. */
static bool is_hidden(const struct symbol *symbol)
{
	return symbol->state == SYMBOL_BUSY ||
	       (symbol->state == SYMBOL_DECLARED && symbol_is(symbol, DECLARE_TAG) &&
		symbol->declaration->type->defined && symbol->name != symbol->declaration->name);
}

struct symbol *find_symbol(struct checker *checker, enum symbol_space space, const char *name)
{
	for (const struct scope *scope = checker->scope; scope; scope = scope->outer) {
		struct symbol *symbol = scope_find(scope, space, name);

		if (symbol && !is_hidden(symbol))
			return resolve_symbol(checker, symbol) < 0 ? NULL : symbol;
	}
	return NULL;
}

static void *reject_repeat(struct checker *checker, const struct symbol *earlier,
			   const struct ast_declaration *declaration, struct loc loc)
{
	const char *tag = "D_DECL_IDRED";

	if (earlier->declaration == declaration)
		tag = "D_UNKNOWN";
	else if (declaration->kind == DECLARE_TAG && declaration->name == earlier->name)
		tag = "D_DECL_TYPERED";
	reject(checker, loc, tag, "%s is declared twice", earlier->name);
	diag_note(checker->diag, earlier->loc, "first declared here");
	return NULL;
}

static struct symbol *add_symbol(struct checker *checker, enum symbol_space space,
				 const struct ast_declaration *declaration, const char *name,
				 struct loc loc)
{
	if (space == SYMBOLS_GLOBAL && checker->scope != &checker->library &&
	    (is_builtin_variable(name) ||
	     (declaration->kind == DECLARE_INLINE && is_builtin_function(name))))
		return reject(checker, loc, "D_DECL_IDRED", "%s is built into D", name);

	struct symbol *symbol = scope_add(checker->scope, space, name);

	if (symbol->declaration)
		return reject_repeat(checker, symbol, declaration, loc);
	symbol->declaration = declaration;
	symbol->loc = loc;
	return symbol;
}

static int add_tag(struct checker *checker, const struct ast_declaration *declaration)
{
	if (declaration->name && !add_symbol(checker, space_of(declaration), declaration,
					     declaration->name, declaration->loc))
		return -1;
	if (declaration->type->space != NAMESPACE_ENUM)
		return 0;
	for (const struct ast_field *field = declaration->type->fields; field; field = field->next)
		if (!add_symbol(checker, SYMBOLS_GLOBAL, declaration, field->name, field->loc))
			return -1;
	return 0;
}

static int add(struct checker *checker, const struct ast_declaration *declaration)
{
	struct scope *scope = checker->scope;
	struct translator translator = { declaration, scope, .next = scope->translators };

	switch (declaration->kind) {
	case DECLARE_EXTERN:
		return 0;
	case DECLARE_TAG:
		return add_tag(checker, declaration);
	case DECLARE_TRANSLATOR:
		scope->translators = arena_copy(checker->arena, &translator, sizeof(translator));
		return 0;
	default:
		return add_symbol(checker, space_of(declaration), declaration, declaration->name,
				  declaration->loc)
			       ? 0
			       : -1;
	}
}

int declare_library(struct checker *checker, struct scope *scope, const struct ast_unit *unit)
{
	const struct ast_declaration *declaration = unit->declarations;

	checker->scope = scope;
	while (declaration && add(checker, declaration) == 0)
		declaration = declaration->next;
	checker->scope = &checker->script;
	return declaration ? -1 : 0;
}

static bool same_type(const struct type *a, const struct type *b)
{
	return types_agree(a, b) && a->is_signed == b->is_signed;
}

/* As in C, a variable or a typedef may be declared again with the same type. */
static bool only_repeats(struct checker *checker, const struct ast_declaration *declaration)
{
	if (declaration->kind != DECLARE_VARIABLE && declaration->kind != DECLARE_TYPEDEF)
		return false;

	struct symbol *earlier =
		scope_find(checker->scope, space_of(declaration), declaration->name);
	struct symbol again = { .name = declaration->name, .declaration = declaration };

	if (!earlier || !symbol_is(earlier, declaration->kind))
		return false;
	(declaration->kind == DECLARE_TYPEDEF ? resolve_typedef : resolve_value)(checker, &again);
	if (!again.type || !same_type(again.type, earlier->type) ||
	    again.key_count != earlier->key_count)
		return false;
	for (size_t i = 0; i < again.key_count; i++)
		if (!same_type(again.key_types[i], earlier->key_types[i]))
			return false;
	return true;
}

static int declare(struct checker *checker, const struct ast_declaration *declaration)
{
	if (only_repeats(checker, declaration))
		return 0;
	if (diag_failed(checker->diag) || add(checker, declaration) < 0)
		return -1;
	if (declaration->kind == DECLARE_TRANSLATOR)
		return check_translator_declaration(checker, checker->scope->translators);
	if (declaration->kind == DECLARE_EXTERN || !declaration->name)
		return resolve_type(checker, declaration->type) ? 0 : -1;

	struct symbol *symbol =
		scope_find(checker->scope, space_of(declaration), declaration->name);

	if (resolve_symbol(checker, symbol) < 0)
		return -1;
	return declaration->kind == DECLARE_INLINE ? check_inline_declaration(checker, symbol) : 0;
}

int declare_script(struct checker *checker, const struct ast_unit *unit)
{
	for (const struct ast_declaration *each = unit->declarations; each; each = each->next)
		if (declare(checker, each) < 0)
			return -1;
	return 0;
}
