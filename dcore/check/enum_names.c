/* enum_names.c - enumname(), which becomes a binary search among the enumerators. */
#include <stdlib.h>

#include "dcore/check/call.h"

struct search {
	struct checker *checker;
	struct ir *value;
	const struct enumerator **sorted;
	struct loc loc;
};

/* Of several names for one value, the first that was declared comes first. */
static int compare_enumerators(const void *left, const void *right)
{
	const struct enumerator *a = *(const struct enumerator *const *)left;
	const struct enumerator *b = *(const struct enumerator *const *)right;

	if (a->value != b->value)
		return a->value < b->value ? -1 : 1;
	return (a > b) - (a < b);
}

static struct ir *new_comparison(const struct search *search, enum ir_operator op, size_t index)
{
	struct checker *checker = search->checker;

	return new_binary(
		checker, op, INT_TYPE, search->loc, copy_ir(checker, search->value),
		new_integer(checker, LONG_TYPE, search->sorted[index]->value, search->loc));
}

static struct ir *name_or_number(const struct search *search, size_t index)
{
	struct checker *checker = search->checker;
	const struct type *string = checker->string_type;
	struct ir *name = new_ir(checker, IR_STRING, string, search->loc, NULL, 0);
	struct ir *number = new_ir(checker, IR_SUBROUTINE, string, search->loc,
				   OPERANDS(copy_ir(checker, search->value)));

	name->string = search->sorted[index]->name;
	number->subroutine = SUBR_LLTOSTR;
	return new_choice(checker, string, search->loc, new_comparison(search, OP_EQUAL, index),
			  name, number);
}

static struct ir *search_among(const struct search *search, size_t first, size_t count)
{
	size_t half = count / 2;

	if (count == 1)
		return name_or_number(search, first);
	return new_choice(search->checker, search->checker->string_type, search->loc,
			  new_comparison(search, OP_LESS_EQUAL, first + half - 1),
			  search_among(search, first, half),
			  search_among(search, first + half, count - half));
}

struct ir *finish_enumname(struct checker *checker, struct call *call)
{
	struct ir *value = call->arguments[0], *store = NULL;
	const struct type *type = value->type;
	size_t count = type->enumerator_count;

	if (!count)
		return reject(checker, value->loc, "D_PROTO_ARG",
			      "enumname() takes a value of an enum whose names are known, not %s",
			      describe(checker, value));

	struct search search = { checker, convert(checker, value, LONG_TYPE),
				 arena_array(checker->arena, const struct enumerator *, count),
				 call->ast->loc };

	for (size_t i = 0; i < count; i++)
		search.sorted[i] = &type->enumerators[i];
	qsort(search.sorted, count, sizeof(*search.sorted), compare_enumerators);
	if (!is_constant(search.value))
		search.value = spill(checker, search.value, &store);
	return new_after(checker, store, search_among(&search, 0, count));
}
