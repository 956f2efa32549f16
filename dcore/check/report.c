/* report.c - word the checker's errors. */
#include <sys/param.h>

#include "dcore/check/checker.h"

void *reject(struct checker *checker, struct loc loc, const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	diag_verror(checker->diag, loc, tag, format, arguments);
	va_end(arguments);
	return NULL;
}

const char *spell(struct checker *checker, const struct type *type)
{
	STRBUF(text);

	type_spell(&text, type);
	return arena_strdup(checker->arena, strbuf_text(&text));
}

const char *describe(struct checker *checker, const struct ir *value)
{
	if (value->kind == IR_AGGREGATION)
		return "an aggregation";
	return value->kind == IR_ACTION ? "an action" : spell(checker, value->type);
}

/* It serves as a label, so a long one is cut short. */
const char *source_text(struct checker *checker, const struct ast *ast)
{
	return arena_strndup(checker->arena, ast->start, MIN(ast->end - ast->start, 200));
}

void *suggest(struct checker *checker, const char *prefix, const struct nearest *nearest)
{
	if (nearest->best)
		diag_note(checker->diag, NO_LOC, "did you mean %s%s?", prefix, nearest->best);
	return NULL;
}

void *explain_undefined(struct checker *checker, const char *prefix, const struct nearest *nearest)
{
	if (checker->unchecked.line_start)
		diag_note(
			checker->diag, checker->unchecked,
			"this clause uses args and is on no probe, so what it assigns has no type");
	return suggest(checker, prefix, nearest);
}

void *reject_too_deep(struct checker *checker, struct loc loc)
{
	return reject(checker, loc, "D_LIMIT",
		      "nested too deeply once expanded: the limit is %d levels", IR_MAX_DEPTH);
}

/* The parser bounds each tree, but inlines, translators and typedefs join trees together. */
bool descend(struct checker *checker, struct loc loc)
{
	if (checker->nesting == IR_MAX_DEPTH)
		return reject_too_deep(checker, loc);
	checker->nesting++;
	return true;
}

void ascend(struct checker *checker)
{
	checker->nesting--;
}
