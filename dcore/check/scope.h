/* scope.h - what names stand for. A script's names hide a library's. */
#pragma once

#include "dcore/base/nearest.h"
#include "dcore/base/table.h"
#include "dcore/syntax/ast.h"

/* The first three are the scopes of variables, and the rest the namespaces of types. */
enum symbol_space {
	SYMBOLS_GLOBAL = SCOPE_GLOBAL,
	SYMBOLS_THREAD = SCOPE_THREAD,
	SYMBOLS_CLAUSE = SCOPE_CLAUSE,
	SYMBOLS_TYPEDEF,
	SYMBOLS_SPACES = SYMBOLS_TYPEDEF + NAMESPACE_ENUM + 1
};

enum symbol_state {
	SYMBOL_DECLARED, /* only its text is known */
	SYMBOL_BUSY,	 /* being resolved or expanded, and so hidden from its own text */
	SYMBOL_RESOLVED,
};

/* An enumerator's declaration is that of its enum. */
struct symbol {
	const char *name;
	struct loc loc;
	struct scope *scope;
	enum symbol_state state;
	const struct ast_declaration *declaration; /* NULL if it came to exist by being used */
	const struct type *type;
	struct type *shell; /* a tagged struct or union, which its definition fills in */
	struct variable *variable;
	const struct type **key_types; /* of an inline */
	size_t key_count;
	int64_t value; /* of an enumerator */
};

struct translator {
	const struct ast_declaration *declaration;
	struct scope *scope;
	const struct type *input, *output; /* NULL until needed */
	struct translator *next;
};

struct scope {
	struct scope *outer;
	struct table symbols[SYMBOLS_SPACES];
	struct translator *translators; /* newest first */
};

/* A parameter, and the value that stands in for it. */
struct binding {
	const char *name;
	struct ir *value;
	const struct binding *next;
};

static inline enum symbol_space type_space(enum type_namespace space)
{
	return SYMBOLS_TYPEDEF + space;
}

static inline bool symbol_is(const struct symbol *symbol, enum ast_declaration_kind kind)
{
	return symbol->declaration && symbol->declaration->kind == kind;
}

void scope_init(struct scope *scope, struct scope *outer);
void scope_free(struct scope *scope);
/* In this scope alone. */
struct symbol *scope_find(const struct scope *scope, enum symbol_space space, const char *name);
/* The symbol of that name in this scope, blank if it is new. The name must outlive the scope. */
struct symbol *scope_add(struct scope *scope, enum symbol_space space, const char *name);
/* Offers the names of this scope and those around it. */
void scope_offer_names(const struct scope *scope, enum symbol_space space, struct nearest *nearest);
