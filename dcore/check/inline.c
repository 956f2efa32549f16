/* inline.c - check an inline, and expand each use of it. */
#include "dcore/check/call.h"
#include "dcore/check/expand.h"

static struct ir *expand_with(struct checker *checker, struct symbol *symbol, struct ir **keys)
{
	const struct ast_declaration *declaration = symbol->declaration;
	const struct ast_field *parameter = declaration->type->fields;
	struct binding bindings[symbol->key_count + 1];
	struct ir *setup = NULL;

	for (size_t i = 0; keys && parameter; i++, parameter = parameter->next) {
		struct ir *key = declared_as(checker, keys[i], symbol->key_types[i]);

		bindings[i] = (struct binding){ parameter->name, repeatable(checker, key, &setup),
						parameter->next ? &bindings[i + 1] : NULL };
	}
	symbol->state = SYMBOL_BUSY;

	struct ir *value =
		check_in_scope(checker, symbol->scope, keys ? bindings : NULL, declaration->value);

	symbol->state = SYMBOL_RESOLVED;
	if (!value)
		return NULL;
	if (!fits(value, symbol->type))
		return reject(checker, declaration->loc, "D_OP_INCOMPAT",
			      "inline %s is declared as %s, but its value is %s", symbol->name,
			      spell(checker, symbol->type), describe(checker, value));
	return new_after(checker, setup, declared_as(checker, value, symbol->type));
}

struct ir *expand_inline(struct checker *checker, struct symbol *symbol, const struct ast *index,
			 struct loc loc)
{
	struct ir **keys = NULL;

	if (index) {
		keys = check_keys(checker, index, symbol->key_types, symbol->key_count);
		if (!keys)
			return NULL;
	}
	return used_at(checker, expand_with(checker, symbol, keys), symbol->scope, loc);
}

struct ir *finish_in_library(struct checker *checker, struct call *call)
{
	autofree char *name = xasprintf("__%s", call->function->name);
	struct symbol *symbol = find_symbol(checker, SYMBOLS_GLOBAL, name);

	if (!symbol || !symbol_is(symbol, DECLARE_INLINE) || symbol->key_count != call->count)
		return diag_failed(checker->diag) ? NULL
						  : reject(checker, call->ast->loc, "D_IDENT_UNDEF",
							   "%s() needs the library's %s[]",
							   call->function->name, name);
	return used_at(checker, expand_with(checker, symbol, call->arguments), symbol->scope,
		       call->ast->loc);
}

int check_inline_declaration(struct checker *checker, struct symbol *symbol)
{
	struct ir **keys = arena_array(checker->arena, struct ir *, symbol->key_count);

	for (size_t i = 0; i < symbol->key_count; i++)
		keys[i] = placeholder(checker, symbol->key_types[i], symbol->loc);
	checker->clause = (struct clause_context){ 0 };
	expand_with(checker, symbol, symbol->key_count ? keys : NULL);
	return forgive_unknown_args(checker);
}
