/*
 * foreign.c - the names that the kernel and traced programs define.
 *
 * A scope says whose a name is: `name and ext4`name are the kernel's; pid`name, libc`name and
 * libc``variable a program's. One with no scope is that of the probe's own file, if the probe is in
 * a program; or else the kernel's; or else that of the target's executable.
 */
#include <string.h>

#include "dcore/check/node.h"

#define ANY_FILE "pid"
#define MAIN_FILE "pid`a.out"

const char *probe_file(const struct probe *probe)
{
	return probe && probe->id >= FIRST_PROGRAM_ID ? probe->module : NULL;
}

/* The library means the kernel's names, wherever it is used. */
static bool ask(struct checker *checker, struct program_query query, struct loc loc,
		struct program_answer *answer)
{
	struct kernel_names *names = checker->request->kernel_names;

	*answer = (struct program_answer){ 0 };
	if (!names || !names->programs || !query.scope || diag_failed(checker->diag) ||
	    checker->scope == &checker->library)
		return false;

	bool is_found = names->programs->find(names->programs, &query, answer);

	if (answer->is_ambiguous)
		reject(checker, loc, "D_IDENT_AMBIG", "%s", answer->absence);
	checker->program_absence = answer->absence;
	return is_found;
}

static bool ask_own_file(struct checker *checker, struct program_query query, struct loc loc,
			 struct program_answer *answer)
{
	const char *file = probe_file(checker->clause.probe);

	checker->clause.used_file |= checker->scope != &checker->library;
	query.scope = file ? arena_printf(checker->arena, ANY_FILE "`%s", file) : NULL;
	return ask(checker, query, loc, answer);
}

static bool ask_scope(struct checker *checker, struct program_query query, struct loc loc,
		      struct program_answer *answer)
{
	bool is_any = query.scope && !strcmp(query.scope, ANY_FILE);

	return (is_any && ask_own_file(checker, query, loc, answer)) ||
	       ask(checker, query, loc, answer);
}

/* The scope is NULL if there is none, or if it is the whole kernel's. */
static struct program_query split_name(struct checker *checker, const char *text)
{
	const char *backquote = strrchr(text, '`');
	size_t length = backquote ? backquote - text : 0;
	struct program_query query = { .name = backquote ? backquote + 1 : text };

	if (length && text[length - 1] == '`')
		query.scope =
			length > 1 ? arena_strndup(checker->arena, text, length - 1) : ANY_FILE;
	else if (length)
		query.scope = arena_strndup(checker->arena, text, length);
	checker->program_absence = NULL;
	return query;
}

const struct type *find_own_type(struct checker *checker, enum type_namespace space,
				 const char *name, struct loc loc)
{
	struct program_query query = { NULL, PROGRAM_TYPE, space, name };
	struct program_answer answer;

	return !strchr(name, '`') && ask_own_file(checker, query, loc, &answer) ? answer.type
										: NULL;
}

const struct type *find_foreign_type(struct checker *checker, enum type_namespace space,
				     const char *name, struct loc loc)
{
	struct kernel_names *kernel = checker->request->kernel_names;
	struct program_query query = split_name(checker, name);
	struct program_answer answer;

	query.space = space;
	if (ask_scope(checker, query, loc, &answer))
		return answer.type;
	if (!kernel || answer.absence || (query.scope && !strcmp(query.scope, ANY_FILE)))
		return NULL;

	const struct type *type = kernel->find_type(kernel, query.scope, space, query.name);

	query.scope = MAIN_FILE;
	return type || strchr(name, '`') || !ask(checker, query, loc, &answer) ? type : answer.type;
}

static struct ir *new_enumerator(struct checker *checker, int64_t value, struct loc loc)
{
	return new_integer(checker, value == (int32_t)value ? INT_TYPE : LONG_TYPE, value, loc);
}

struct ir *find_foreign_enumerator(struct checker *checker, const struct ast *name)
{
	struct kernel_names *kernel = checker->request->kernel_names;
	struct program_query query = { MAIN_FILE, PROGRAM_ENUMERATOR, .name = name->text };
	struct program_answer answer;

	if (ask_own_file(checker, query, name->loc, &answer) ||
	    (kernel && !answer.is_ambiguous &&
	     kernel->find_enumerator(kernel, name->text, &answer.value)) ||
	    ask(checker, query, name->loc, &answer))
		return new_enumerator(checker, answer.value, name->loc);
	return NULL;
}

static struct ir *load_program_variable(struct checker *checker, struct program_answer answer,
					struct loc loc)
{
	struct ir *index = new_integer(checker, LONG_TYPE, answer.value, loc);
	struct ir *address = new_fact(checker, FACT_PROGRAM_VARIABLE, loc, &index);
	const struct type *type =
		answer.type ?: in_program(checker, &type_void, checker->program->word_size);

	if (!address)
		return NULL;
	address = new_narrowing(checker, pointer_to(checker, type), address);
	return new_ir(checker, IR_LOAD, answer.type ?: &untyped_symbol, loc, OPERANDS(address));
}

static struct ir *find_program_name(struct checker *checker, struct program_query query,
				    struct loc loc)
{
	struct program_answer answer;

	query.kind = PROGRAM_VARIABLE;
	if (ask_scope(checker, query, loc, &answer))
		return load_program_variable(checker, answer, loc);

	const char *absence = answer.absence;

	query.kind = PROGRAM_ENUMERATOR;
	if (ask_scope(checker, query, loc, &answer))
		return new_enumerator(checker, answer.value, loc);
	return absence ? reject(checker, loc, "D_IDENT_UNDEF", "%s", absence) : NULL;
}

static struct ir *find_kernel_symbol(struct checker *checker, struct program_query query,
				     struct loc loc, struct diag *diag)
{
	struct kernel_names *kernel = checker->request->kernel_names;
	const struct type *type = NULL;
	uint64_t address;

	if (kernel->find_symbol(kernel, query.scope, query.name, loc, &address, &type, diag) < 0)
		return NULL;
	type = type ? type : &untyped_symbol;

	struct ir *pointer = new_integer(checker, pointer_to(checker, type), address, loc);

	return new_ir(checker, IR_LOAD, type, loc, OPERANDS(pointer));
}

struct ir *check_scoped_name(struct checker *checker, const struct ast *name)
{
	struct program_query query = split_name(checker, name->text);
	bool is_program = strchr(name->text, '`') != strrchr(name->text, '`');
	struct ir *found = NULL;
	DIAG(cause);

	if (!checker->request->kernel_names)
		return reject(checker, name->loc, "D_IDENT_UNDEF",
			      "%s: the kernel's symbols are not available here", name->text);
	if (!is_program)
		found = find_kernel_symbol(checker, query, name->loc, &cause);
	if (!found)
		found = find_program_name(checker, query, name->loc);
	if (found || diag_failed(checker->diag))
		return found;
	if (is_program)
		return reject(checker, name->loc, "D_IDENT_UNDEF",
			      "%s is not known: name its process with -c or -p, or its file with "
			      "--library; a recording has only the names that its own script used",
			      name->text);
	diag_forward(checker->diag, &cause);
	return NULL;
}
