/* check.c - matches a format's conversions with the arguments or keys that they will print. */
#include <string.h>

#include "dcore/format/conversion.h"

struct checker {
	const char *function;
	struct loc loc;
	struct diag *diag;
	struct format *format;
	struct ir *const *values;	       /* or NULL, for printa() */
	const struct aggregation *aggregation; /* whose keys stand in for them */
	size_t count, taken;
};

static const char *const wanted_by_class[] = {
	[CONVERTS_INTEGER] = "an integer or a pointer",
	[CONVERTS_CHARACTER] = "an integer",
	[CONVERTS_FLOAT] = "a floating-point value",
	[CONVERTS_TEXT] = "a string, a char array or a char pointer",
	[CONVERTS_WIDE] = "a wchar_t for %wc, or an array of them for %ws",
	[CONVERTS_TIME] = "an integer of nanoseconds since 1970",
	[CONVERTS_ADDRESS] = "an address or a symbol",
	[CONVERTS_STACK] = "a stack",
	[CONVERTS_HOST] = "an IP address as a string",
	[CONVERTS_PORT] = "an integer",
};

static bool points_to_text(const struct type *type)
{
	return type->kind == TYPE_POINTER &&
	       (type->target->kind == TYPE_VOID || type_is_char(type->target));
}

static bool suits(const struct checker *checker, const struct conversion *conversion,
		  const struct type *type)
{
	switch (conversion->class) {
	case CONVERTS_INTEGER:
		return type_is_scalar(type);
	case CONVERTS_CHARACTER:
	case CONVERTS_TIME:
	case CONVERTS_PORT:
		return type->kind == TYPE_INTEGER;
	case CONVERTS_HOST:
		return type->kind == TYPE_STRING;
	case CONVERTS_FLOAT:
		return type->kind == TYPE_FLOAT;
	case CONVERTS_TEXT:
		/* What a key pointed to is long gone when it is printed. */
		return type->kind == TYPE_STRING || type->kind == TYPE_SYMBOL ||
		       type_is_char_array(type) || (checker->values && points_to_text(type));
	case CONVERTS_WIDE:
		if (conversion->letter == 'c')
			return type->kind == TYPE_INTEGER;
		return type->kind == TYPE_ARRAY && type->target->kind == TYPE_INTEGER &&
		       type->target->size == sizeof(int32_t);
	case CONVERTS_ADDRESS:
		return type_is_scalar(type) || type->kind == TYPE_SYMBOL;
	case CONVERTS_STACK:
		return type->kind == TYPE_STACK || type->kind == TYPE_USTACK;
	}
	return false;
}

static int refuse_type(const struct checker *checker, const char *tag, size_t index,
		       const char *wanted, const struct type *type)
{
	const struct ir *value = checker->values ? checker->values[checker->taken] : NULL;
	STRBUF(given);

	if (value && value->kind == IR_AGGREGATION)
		strbuf_puts(&given, "an aggregation; print it with printa()");
	else
		type_spell(&given, type);
	return diag_error(checker->diag, value ? value->loc : checker->loc, tag,
			  "%s(): conversion #%zu (%%%c) needs %s, but %s #%zu is %s",
			  checker->function, index + 1, checker->format->conversions[index].letter,
			  wanted, value ? "argument" : "key", checker->taken + (value ? 2 : 1),
			  strbuf_text(&given));
}

static const struct type *next_type(const struct checker *checker)
{
	if (!checker->values)
		return checker->aggregation->key_types[checker->taken];

	const struct ir *value = checker->values[checker->taken];

	return value->kind == IR_AGGREGATION ? &type_void : value->type;
}

static int refuse_missing(const struct checker *checker, const char *tag, size_t index,
			  const char *purpose)
{
	return diag_error(checker->diag, checker->loc, tag,
			  "%s(): conversion #%zu (%%%c) has no %s for its %s", checker->function,
			  index + 1, checker->format->conversions[index].letter,
			  checker->values ? "argument" : "key", purpose);
}

static int take_field(struct checker *checker, size_t index, int field)
{
	if (field != FIELD_FROM_ARGUMENT)
		return 0;
	if (checker->taken == checker->count)
		return refuse_missing(checker, "D_PRINTF_DYN_PROTO", index, "*");
	if (next_type(checker)->kind != TYPE_INTEGER)
		return refuse_type(checker, "D_PRINTF_DYN_TYPE", index, "an integer for its *",
				   next_type(checker));
	checker->taken++;
	return 0;
}

static int take_value(struct checker *checker, size_t index)
{
	const struct conversion *conversion = &checker->format->conversions[index];

	if (checker->taken == checker->count)
		return refuse_missing(checker, "D_PRINTF_ARG_PROTO", index, "value");
	if (!suits(checker, conversion, next_type(checker)))
		return refuse_type(checker, "D_PRINTF_ARG_TYPE", index,
				   wanted_by_class[conversion->class], next_type(checker));
	if (conversion->class == CONVERTS_TEXT)
		checker->format->uses[checker->taken] = FORMAT_USES_TEXT;
	if (conversion->letter == 'A')
		checker->format->uses[checker->taken] = FORMAT_USES_USER_ADDRESS;
	checker->taken++;
	return 0;
}

static int check_aggregated(const struct checker *checker, size_t index)
{
	const struct conversion *conversion = &checker->format->conversions[index];

	if (checker->values)
		return diag_error(checker->diag, checker->loc, "D_PRINTF_AGG_CONV",
				  "%s(): %%@ prints an aggregation, and only printa() has one",
				  checker->function);
	if (suits(checker, conversion, type_integer(8, true)))
		return 0;
	return diag_error(
		checker->diag, checker->loc, "D_PRINTF_ARG_TYPE",
		"printa(): conversion #%zu (%%@%c) needs %s, but aggregations hold integers",
		index + 1, conversion->letter, wanted_by_class[conversion->class]);
}

static int check_conversion(struct checker *checker, size_t index)
{
	const struct conversion *conversion = &checker->format->conversions[index];

	if (take_field(checker, index, conversion->width) < 0 ||
	    take_field(checker, index, conversion->precision) < 0)
		return -1;
	return conversion->is_aggregated ? check_aggregated(checker, index)
					 : take_value(checker, index);
}

static int parse_and_check(struct checker *checker, struct arena *arena, const char *text)
{
	/* freopen("") goes back to the first output. */
	if (!*text && strcmp(checker->function, "freopen") != 0)
		return diag_error(checker->diag, checker->loc, "D_PRINTF_FMT_EMPTY",
				  "%s(): the format is empty", checker->function);
	checker->format = format_parse(arena, text, checker->loc, checker->diag);
	if (!checker->format)
		return -1;
	checker->format->uses = arena_array(arena, enum format_use, checker->count);
	for (size_t i = 0; i < checker->format->count; i++)
		if (check_conversion(checker, i) < 0)
			return -1;
	return 0;
}

const struct format *format_for_values(struct arena *arena, const char *function, const char *text,
				       struct loc loc, struct ir *const *values, size_t count,
				       struct diag *diag)
{
	static struct ir *const none[1];
	struct checker checker = {
		.function = function,
		.loc = loc,
		.diag = diag,
		.values = count ? values : none,
		.count = count,
	};

	if (parse_and_check(&checker, arena, text) < 0)
		return NULL;
	if (checker.taken == count)
		return checker.format;
	diag_error(diag, values[checker.taken]->loc, "D_PRINTF_ARG_EXTRA",
		   "%s(): the format takes %zu of the %zu arguments that follow it", function,
		   checker.taken, count);
	return NULL;
}

static bool keys_line_up(const struct type *a, const struct type *b)
{
	if (type_is_scalar(a) || type_is_scalar(b))
		return type_is_scalar(a) && type_is_scalar(b);
	if (a->kind != b->kind)
		return false;
	if (a->kind == TYPE_SYMBOL)
		return a->is_user == b->is_user && a->symbol_style == b->symbol_style;
	return a->kind == TYPE_STRING || a->kind == TYPE_STACK || a->kind == TYPE_USTACK ||
	       a->size == b->size;
}

static int check_pair(const struct aggregation *first, const struct ir *node, struct diag *diag)
{
	const struct aggregation *other = node->aggregation;

	if (first->key_count != other->key_count)
		return diag_error(
			diag, node->loc, "D_PRINTA_AGGKEY",
			"printa(): @%s and @%s differ in their number of keys: %zu and %zu",
			first->name, other->name, first->key_count, other->key_count);
	for (size_t i = 0; i < first->key_count; i++)
		if (!keys_line_up(first->key_types[i], other->key_types[i]))
			return diag_error(diag, node->loc, "D_PRINTA_AGGPROTO",
					  "printa(): @%s and @%s differ in the type of key #%zu",
					  first->name, other->name, i + 1);
	return 0;
}

int format_check_aggregations(struct ir *const *aggregations, size_t count, struct diag *diag)
{
	for (size_t i = 1; i < count; i++)
		if (check_pair(aggregations[0]->aggregation, aggregations[i], diag) < 0)
			return -1;
	return 0;
}

const struct format *format_for_aggregations(struct arena *arena, const char *text, struct loc loc,
					     struct ir *const *aggregations, size_t count,
					     struct diag *diag)
{
	struct checker checker = {
		.function = "printa",
		.loc = loc,
		.diag = diag,
		.aggregation = aggregations[0]->aggregation,
		.count = aggregations[0]->aggregation->key_count,
	};

	if (format_check_aggregations(aggregations, count, diag) < 0 ||
	    parse_and_check(&checker, arena, text) < 0)
		return NULL;
	return checker.format;
}

enum format_use format_use_of(const struct format *format, size_t index)
{
	return format->uses[index];
}
