#include "dcore/check/scope.h"

#include <string.h>

void scope_init(struct scope *scope, struct scope *outer)
{
	*scope = (struct scope){ .outer = outer };
	for (size_t space = 0; space < SYMBOLS_SPACES; space++)
		scope->symbols[space] = TABLE_OF(struct symbol);
}

void scope_free(struct scope *scope)
{
	for (size_t space = 0; space < SYMBOLS_SPACES; space++)
		table_free(&scope->symbols[space]);
}

struct symbol *scope_find(const struct scope *scope, enum symbol_space space, const char *name)
{
	return table_find(&scope->symbols[space], name, strlen(name));
}

struct symbol *scope_add(struct scope *scope, enum symbol_space space, const char *name)
{
	struct symbol *symbol = table_insert(&scope->symbols[space], name, strlen(name), NULL);

	symbol->name = name;
	symbol->scope = scope;
	return symbol;
}

void scope_offer_names(const struct scope *scope, enum symbol_space space, struct nearest *nearest)
{
	const struct symbol *symbol;

	for (; scope; scope = scope->outer)
		table_each(symbol, &scope->symbols[space])
			nearest_offer(nearest, symbol->name);
}
