#include "histtrigger/translate/condition.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

const struct condition *condition_constant(bool truth)
{
	static const struct condition constants[] = { { .kind = CONDITION_FALSE },
						      { .kind = CONDITION_TRUE } };

	return &constants[truth];
}

static const struct condition *keep(struct arena *arena, struct condition condition)
{
	return arena_copy(arena, &condition, sizeof(condition));
}

bool conditions_are_same(const struct condition *a, const struct condition *b)
{
	if (a == b || !a || !b || a->kind != b->kind)
		return a == b;
	if (a->test && b->test)
		return a->input == b->input && a->is_negated == b->is_negated &&
		       !strcmp(a->test, b->test);
	return conditions_are_same(a->left, b->left) && conditions_are_same(a->right, b->right);
}

static const struct condition *join(struct arena *arena, enum condition_kind kind,
				    const struct condition *left, const struct condition *right)
{
	const struct condition *decisive = condition_constant(kind == CONDITION_OR);
	const struct condition *neutral = condition_constant(kind == CONDITION_AND);

	if (left == decisive || right == neutral || conditions_are_same(left, right))
		return left;
	if (right == decisive || left == neutral)
		return right;
	return keep(arena, (struct condition){ kind, .left = left, .right = right });
}

const struct condition *condition_and(struct arena *arena, const struct condition *left,
				      const struct condition *right)
{
	return join(arena, CONDITION_AND, left, right);
}

const struct condition *condition_or(struct arena *arena, const struct condition *left,
				     const struct condition *right)
{
	return join(arena, CONDITION_OR, left, right);
}

const struct condition *condition_not(struct arena *arena, const struct condition *condition)
{
	struct condition opposite = *condition;

	if (condition->left)
		return join(arena, condition->kind == CONDITION_AND ? CONDITION_OR : CONDITION_AND,
			    condition_not(arena, condition->left),
			    condition_not(arena, condition->right));
	if (condition->kind != CONDITION_TEST)
		return condition_constant(condition->kind == CONDITION_FALSE);
	opposite.is_negated = !condition->is_negated;
	return keep(arena, opposite);
}

static const struct condition *condition_test(struct arena *arena, const struct input *input,
					      const char *test)
{
	return keep(arena, (struct condition){ CONDITION_TEST, input, .test = test });
}

static const struct condition *compare(struct arena *arena, const struct input *input,
				       const char *relation, uint64_t bits)
{
	int64_t value = scalar_narrow(bits, input->size, input->is_signed);

	return condition_test(arena, input,
			      arena_printf(arena, input->is_signed ? "%s%" PRId64 : "%s%" PRIu64,
					   relation, value));
}

static const struct condition *has_bits(struct arena *arena, const struct input *input,
					uint64_t mask)
{
	if (!mask)
		return condition_constant(false);
	if (input->is_signed)
		return compare(arena, input, "&", mask);
	return condition_test(arena, input, arena_printf(arena, "&%#" PRIx64, mask));
}

static uint64_t all_bits(unsigned size)
{
	return UINT64_MAX >> (64 - 8 * size);
}

/* Whether the field's low `size` bytes are at least `least`, as unsigned numbers. */
static const struct condition *low_bytes_reach(struct arena *arena, const struct input *input,
					       unsigned size, uint64_t least)
{
	const struct condition *reaches = condition_constant(true);
	uint64_t zeros = 0;

	for (unsigned bit = 0; bit < 8 * size; bit++) {
		uint64_t mask = UINT64_C(1) << bit;

		if (!(least & mask)) {
			zeros |= mask;
			continue;
		}
		reaches = condition_or(arena, has_bits(arena, input, zeros), reaches);
		reaches = condition_and(arena, has_bits(arena, input, mask), reaches);
		zeros = 0;
	}
	return condition_or(arena, has_bits(arena, input, zeros), reaches);
}

static const struct condition *low_bytes_between(struct arena *arena, const struct input *input,
						 unsigned size, uint64_t low, uint64_t high)
{
	const struct condition *above = condition_constant(false);

	if (low == high) {
		above = has_bits(arena, input, ~low & all_bits(size));

		const struct condition *equal = condition_not(arena, above);

		for (; low; low &= low - 1)
			equal = condition_and(arena, equal, has_bits(arena, input, low & -low));
		return equal;
	}
	if (high != all_bits(size))
		above = low_bytes_reach(arena, input, size, high + 1);
	return condition_and(arena, low_bytes_reach(arena, input, size, low),
			     condition_not(arena, above));
}

/* The bounds are in order by the field's own sign. */
static const struct condition *field_between(struct arena *arena, const struct input *input,
					     uint64_t low, uint64_t high)
{
	uint64_t all = all_bits(input->size), most = all >> input->is_signed;
	const struct condition *between = condition_constant(true);

	if (low == high)
		return compare(arena, input, "==", low);
	if ((low & all) != (~most & all))
		between = compare(arena, input, ">=", low);
	if ((high & all) != most)
		between = condition_and(arena, between, compare(arena, input, "<=", high));
	return between;
}

/* The bounds have one sign. */
static const struct condition *half_between(struct arena *arena, const struct operand *operand,
					    int64_t low, int64_t high)
{
	uint64_t all = all_bits(operand->size);

	if (low > high)
		return condition_constant(false);
	if (operand->size < operand->input->size)
		return low_bytes_between(arena, operand->input, operand->size, low & all,
					 high & all);
	return field_between(arena, operand->input, low, high);
}

static const struct condition *input_between(struct arena *arena, const struct operand *operand,
					     int64_t low, int64_t high)
{
	const struct input *input = operand->input;
	int64_t half = (int64_t)(all_bits(operand->size) >> 1);

	if (low > high || (low == operand->low && high == operand->high))
		return condition_constant(low <= high);
	if (operand->size == input->size && operand->is_signed == input->is_signed)
		return field_between(arena, input, low, high);
	/* The rest of the values are one run of bit patterns. */
	if (low == operand->low && low < 0 && high >= 0)
		return condition_not(arena, half_between(arena, operand, high + 1, half));
	if (high == operand->high && low < 0)
		return condition_not(arena, half_between(arena, operand, operand->low, low - 1));
	if (operand->is_signed)
		return condition_or(arena, half_between(arena, operand, MAX(low, 0), high),
				    half_between(arena, operand, low, MIN(high, -1)));
	return condition_or(arena, half_between(arena, operand, low, MIN(high, half)),
			    half_between(arena, operand, MAX(low, half + 1), high));
}

/* The kernel accepts a test of the CPU's bits, and never finds it true. */
static bool has_testable_bits(const struct operand *operand)
{
	return operand->input->kind != INPUT_CPU;
}

const struct condition *condition_between(struct arena *arena, const struct operand *operand,
					  int64_t low, int64_t high)
{
	if (operand->kind == OPERAND_NUMBER)
		return condition_constant(low <= operand->offset && operand->offset <= high);
	if (operand->kind != OPERAND_SCALAR ||
	    (operand->size < operand->input->size && !has_testable_bits(operand)))
		return NULL;
	if (operand_is_unscaled(operand))
		return input_between(arena, operand, MAX(low, operand->low),
				     MIN(high, operand->high));
	if (operand->scale != -1 || operand->offset || operand->low == INT64_MIN)
		return NULL;
	if (high == INT64_MIN)
		return condition_constant(false);
	return input_between(arena, operand, MAX(-high, operand->low),
			     MIN(-MAX(low, -INT64_MAX), operand->high));
}

const struct condition *condition_any_bit(struct arena *arena, const struct operand *operand,
					  uint64_t mask)
{
	if (operand->kind == OPERAND_NUMBER)
		return condition_constant(operand->offset & mask);
	if (operand->kind != OPERAND_SCALAR || !operand_is_unscaled(operand) ||
	    !has_testable_bits(operand))
		return NULL;

	uint64_t all = all_bits(operand->size);
	uint64_t sign = operand->is_signed && (mask & ~all) ? all / 2 + 1 : 0;

	return has_bits(arena, operand->input, (mask & all) | sign);
}

/* A filter has no escapes, and ends with its line. */
const struct condition *condition_text_is(struct arena *arena, const struct input *input,
					  const char *text)
{
	char quote = strchr(text, '"') ? '\'' : '"';

	if (input->size && strlen(text) > input->size)
		return condition_constant(false);
	if (strchr(text, quote) || strlen(text) >= (input->size ?: LONGEST_KERNEL_TEXT))
		return input->kind == INPUT_NAME && strlen(text) == NAME_SIZE
			       ? condition_constant(false)
			       : NULL;
	for (const char *at = text; *at; at++)
		if (isascii(*at) && iscntrl(*at))
			return NULL;
	return condition_test(arena, input, arena_printf(arena, "==%c%s%c", quote, text, quote));
}

const struct condition *condition_text_matches(struct arena *arena, const struct input *input,
					       const char *glob)
{
	return condition_test(arena, input, arena_printf(arena, "~\"%s\"", glob));
}

input_set condition_inputs(const struct condition *condition)
{
	if (condition->left)
		return condition_inputs(condition->left) | condition_inputs(condition->right);
	/* Every filter knows the name, so nothing has to bring it. */
	return condition->input && condition->input->kind != INPUT_NAME
		       ? input_bit(condition->input)
		       : 0;
}

const struct condition *condition_weaken(struct arena *arena, const struct condition *condition,
					 bool (*keeps)(const struct condition *test))
{
	if (condition->left)
		return join(arena, condition->kind, condition_weaken(arena, condition->left, keeps),
			    condition_weaken(arena, condition->right, keeps));
	return condition->kind != CONDITION_TEST || keeps(condition) ? condition
								     : condition_constant(true);
}

/* A definition is cut at a comment, and split into words at what Latin-1 calls a space. */
bool test_suits_eprobe(const struct condition *test)
{
	return !strpbrk(test->test, "#\xa0") && !strstr(test->test, "  ");
}

bool test_is_known_at_site(const struct condition *test)
{
	enum input_kind kind = test->input->kind;

	return (kind == INPUT_FIELD || kind == INPUT_CPU || kind == INPUT_TID ||
		kind == INPUT_NAME) &&
	       test_suits_eprobe(test);
}

void name_at_site(struct strbuf *out, const struct input *input)
{
	strbuf_puts(out, input->stem);
}

static void spell_test(struct strbuf *out, const struct condition *test, input_namer *name)
{
	bool is_unequal = test->is_negated && test->test[0] == '=';

	if (test->is_negated && !is_unequal)
		strbuf_puts(out, "!(");
	name(out, test->input);
	strbuf_printf(out, "%s%s", is_unequal ? "!" : "", test->test + is_unequal);
	if (test->is_negated && !is_unequal)
		strbuf_putc(out, ')');
}

static void spell(struct strbuf *out, const struct condition *condition, input_namer *name,
		  enum condition_kind within)
{
	bool needs_parentheses = condition->kind == CONDITION_OR && within == CONDITION_AND;

	if (condition->kind == CONDITION_TEST) {
		spell_test(out, condition, name);
	} else if (!condition->left) {
		strbuf_puts(out, condition->kind == CONDITION_TRUE ? "CPU>=0" : "CPU<0");
	} else {
		strbuf_puts(out, needs_parentheses ? "(" : "");
		spell(out, condition->left, name, condition->kind);
		strbuf_puts(out, condition->kind == CONDITION_AND ? "&&" : "||");
		spell(out, condition->right, name, condition->kind);
		strbuf_puts(out, needs_parentheses ? ")" : "");
	}
}

void condition_spell(struct strbuf *out, const struct condition *condition, input_namer *name)
{
	spell(out, condition, name, CONDITION_AND);
}
