/* name.c - find what a name in an expression stands for. */
#include <string.h>

#include "dcore/base/text.h"
#include "dcore/check/node.h"
#include "dcore/syntax/bpftrace.h"

static const char *const scope_prefixes[] = { "", "self->", "this->" };

const struct type untyped_symbol = { .kind = TYPE_VOID, .name = "void" };

static int find_fact(const char *name)
{
	for (int fact = 0; fact < FACT_COUNT; fact++)
		if (fact_infos[fact].shape == FACT_SHAPE_PLAIN &&
		    !strcmp(name, fact_infos[fact].name))
			return fact;
	return -1;
}

int argument_slot(const char *name)
{
	bool matches =
		text_starts_with(name, "arg") && name[3] >= '0' && name[3] <= '9' && !name[4];

	return matches ? name[3] - '0' : -1;
}

bool is_builtin_variable(const char *name)
{
	return find_fact(name) >= 0 || argument_slot(name) >= 0 || !strcmp(name, "args");
}

static struct ir *find_binding(const struct checker *checker, const struct ast *name)
{
	for (const struct binding *each = checker->bindings; each; each = each->next)
		if (name->scope == SCOPE_GLOBAL && each->name && !strcmp(each->name, name->text))
			return each->value;
	return NULL;
}

static struct symbol *symbol_of(struct checker *checker, const struct ast *name)
{
	return find_symbol(checker, (enum symbol_space)name->scope, name->text);
}

bool is_new_name(struct checker *checker, const struct ast *name)
{
	if (strchr(name->text, '`') || find_binding(checker, name) || symbol_of(checker, name))
		return false;
	return name->scope != SCOPE_GLOBAL || !is_builtin_variable(name->text);
}

void *reject_undefined(struct checker *checker, const struct ast *name, const char *tag)
{
	const char *prefix = scope_prefixes[name->scope];
	struct nearest nearest = { .word = name->text };

	if (name->scope == SCOPE_GLOBAL && is_builtin_function(name->text))
		return reject(checker, name->loc, "D_IDENT_BADREF",
			      "%s is a function: call it as %s()", name->text, name->text);
	reject(checker, name->loc, tag, "%s%s has not been declared or assigned", prefix,
	       name->text);
	if (name->scope == SCOPE_GLOBAL &&
	    note_d_spelling(checker->diag, BPFTRACE_VARIABLE, name->text))
		return NULL;
	for (int fact = 0; fact < FACT_COUNT && name->scope == SCOPE_GLOBAL; fact++)
		nearest_offer(&nearest, fact_infos[fact].name);
	scope_offer_names(checker->scope, (enum symbol_space)name->scope, &nearest);
	return explain_undefined(checker, prefix, &nearest);
}

static void *reject_missing_keys(struct checker *checker, const struct ast *name)
{
	return reject(checker, name->loc, "D_IDENT_BADREF", "%s is an array: write %s%s[...]",
		      name->text, scope_prefixes[name->scope], name->text);
}

struct ir *new_fact(struct checker *checker, enum fact fact, struct loc loc, struct ir **index)
{
	const struct type *type = library_type(checker, fact_infos[fact].type_name);

	if (!type)
		return NULL;

	struct ir *value = new_ir(checker, IR_FACT, type, loc, index, index != NULL);

	value->fact = fact;
	return value;
}

static struct ir *check_builtin(struct checker *checker, const struct ast *name)
{
	int fact = find_fact(name->text), slot = argument_slot(name->text);

	if (slot >= 0)
		return new_argument(checker, slot, name->loc);
	if (fact < 0)
		return reject_missing_keys(checker, name);
	return new_fact(checker, fact, name->loc, NULL);
}

/* Asking loads the kernel's types, so a name in lower case, as variables are, does not ask. */
static struct ir *check_unknown(struct checker *checker, const struct ast *name)
{
	if (name->scope != SCOPE_GLOBAL)
		return reject_undefined(checker, name, "D_VAR_UNDEF");
	if (is_builtin_variable(name->text))
		return check_builtin(checker, name);
	if (strchr(name->text, '`'))
		return check_scoped_name(checker, name);

	struct ir *constant = *name->text < 'a' ? find_foreign_enumerator(checker, name) : NULL;

	if (constant || diag_failed(checker->diag))
		return constant;
	return reject_undefined(checker, name, "D_IDENT_UNDEF");
}

static size_t count_keys(const struct symbol *symbol)
{
	return symbol->variable ? symbol->variable->key_count : symbol->key_count;
}

struct ir *check_name(struct checker *checker, const struct ast *ast)
{
	struct ir *bound = find_binding(checker, ast);

	if (bound)
		return copy_ir(checker, bound);

	struct symbol *symbol = symbol_of(checker, ast);

	if (!symbol)
		return diag_failed(checker->diag) ? NULL : check_unknown(checker, ast);
	if (count_keys(symbol))
		return reject_missing_keys(checker, ast);
	if (symbol->variable)
		return new_reference(checker, symbol->variable, NULL, ast->loc);
	if (symbol_is(symbol, DECLARE_INLINE))
		return expand_inline(checker, symbol, NULL, ast->loc);
	return new_integer(checker, symbol->type, symbol->value, ast->loc);
}

struct ir *check_keyed_name(struct checker *checker, const struct ast *index)
{
	const struct ast *name = index->first;

	if (find_binding(checker, name))
		return NULL;

	struct symbol *symbol = symbol_of(checker, name);
	struct ir **keys;

	if (!symbol || !count_keys(symbol))
		return NULL;
	if (!symbol->variable)
		return expand_inline(checker, symbol, index, name->loc);
	keys = check_keys(checker, index, symbol->variable->key_types, count_keys(symbol));
	return keys ? new_reference(checker, symbol->variable, keys, name->loc) : NULL;
}
