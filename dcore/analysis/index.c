#include "dcore/analysis/index.h"

#include <sys/param.h>

static struct index of_bits(const struct ir *node, unsigned bits, bool is_signed)
{
	int64_t high = bits >= 64 ? INT64_MAX : (INT64_C(1) << (bits - is_signed)) - 1;

	return (struct index){ .node = node,
			       .size = (bits + 7) / 8,
			       .is_signed = is_signed,
			       .low = is_signed ? -high - 1 : 0,
			       .high = high,
			       .scale = 1 };
}

static struct index between(const struct ir *node, int64_t low, int64_t high)
{
	return (struct index){ .node = node, .low = low, .high = high, .scale = 1 };
}

struct index index_constant(int64_t value)
{
	return between(NULL, value, value);
}

struct index index_computed(const struct ir *node)
{
	if (!type_is_scalar(node->type))
		return between(node, INT64_MIN, INT64_MAX);
	return of_bits(node, ir_is_bit_field(node) ? node->bit_width : 8 * node->type->size,
		       node->type->is_signed);
}

struct index index_fetched(const struct ir *node, struct origin origin)
{
	struct index index = index_computed(node);

	index.source = INDEX_FETCHED;
	index.origin = origin;
	return index;
}

struct index index_of_cpu(const struct ir *node)
{
	struct index index = between(node, 0, INT32_MAX);

	index.source = INDEX_CPU;
	return index;
}

static bool value_at(const struct index *index, int64_t i, int64_t *value)
{
	return !__builtin_mul_overflow(i, index->scale, value) &&
	       !__builtin_add_overflow(*value, index->addend, value);
}

bool index_range(const struct index *index, int64_t *least, int64_t *greatest)
{
	return value_at(index, index->scale < 0 ? index->high : index->low, least) &&
	       value_at(index, index->scale < 0 ? index->low : index->high, greatest);
}

/* `narrow` is any value of the type that it is cut to. */
static struct index cut_to(struct index index, struct index narrow)
{
	int64_t least, greatest;

	if (index_range(&index, &least, &greatest) && least >= narrow.low &&
	    greatest <= narrow.high)
		return index;
	/* Arithmetic in an int seldom overflows, and in a long it wraps as addresses do. */
	if (index.source != INDEX_FETCHED || index.scale != 1 || index.addend ||
	    narrow.size > index.size)
		return narrow.size >= sizeof(int32_t) ? index : narrow;
	narrow.source = INDEX_FETCHED;
	narrow.origin = index.origin;
	return narrow;
}

struct index index_converted(struct index index, const struct ir *node)
{
	return node->type->size == sizeof(int64_t) ? index : cut_to(index, index_computed(node));
}

static struct index scaled(struct index index, uint64_t factor)
{
	index.scale = index.scale * factor;
	index.addend = index.addend * factor;
	return index.scale ? index : index_constant(index.addend);
}

struct index index_negated(struct index index)
{
	return scaled(index, -1);
}

static struct index masked(const struct ir *node, struct index index, int64_t mask)
{
	if (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX)
		return cut_to(index, of_bits(node, __builtin_popcountll(mask), false));
	if (mask <= 0)
		return index_computed(node);

	int64_t step = mask & -mask;

	return scaled(between(node, 0, mask / step), step);
}

static int64_t divide_down(int64_t dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

static struct index divided(const struct ir *node, struct index index, int64_t divisor)
{
	int64_t least, greatest;

	if (divisor <= 0 || !index_range(&index, &least, &greatest))
		return index_computed(node);
	/* A shift rounds down. */
	return between(node, divide_down(least, divisor), greatest / divisor);
}

static struct index with_constant(const struct ir *node, struct index index, int64_t constant)
{
	switch (node->op) {
	case OP_ADD:
	case OP_SUBTRACT:
		/* A variable that steps from a constant is a counter. */
		if (index_is_constant(&index))
			return index_computed(node);
		index.addend += node->op == OP_ADD ? (uint64_t)constant : -(uint64_t)constant;
		return index;
	case OP_MULTIPLY:
		return scaled(index, constant);
	case OP_SHIFT_LEFT:
		return scaled(index, UINT64_C(1) << (constant & 63));
	case OP_DIVIDE:
		return divided(node, index, constant);
	case OP_SHIFT_RIGHT:
		return divided(node, index, UINT64_C(1) << (constant & 63));
	case OP_REMAINDER:
		return constant > 0 ? between(node, 0, constant - 1) : index_computed(node);
	case OP_BIT_AND:
		return masked(node, index, constant);
	default:
		return index_computed(node);
	}
}

static struct index added(const struct ir *node, struct index left, struct index right)
{
	int64_t least[2], greatest[2];

	if (index_range(&left, least, greatest) && index_range(&right, least + 1, greatest + 1) &&
	    !__builtin_add_overflow(least[0], least[1], least) &&
	    !__builtin_add_overflow(greatest[0], greatest[1], greatest) && least[0] < greatest[0])
		return between(node, least[0], greatest[0]);
	return index_computed(node);
}

struct index index_combined(const struct ir *node, struct index left, struct index right)
{
	enum ir_operator op = node->op;
	int64_t constant;

	if (op >= OP_EQUAL)
		return between(node, 0, 1);
	if (index_is_constant(&right) && value_at(&right, right.low, &constant))
		return with_constant(node, left, constant);
	if (op == OP_SUBTRACT)
		right = index_negated(right);
	if (!index_is_constant(&left) || !value_at(&left, left.low, &constant))
		return op == OP_ADD || op == OP_SUBTRACT ? added(node, left, right)
							 : index_computed(node);
	if (op == OP_SUBTRACT)
		return with_constant(node, right, -(uint64_t)constant);
	return op == OP_ADD || op == OP_MULTIPLY || op == OP_BIT_AND
		       ? with_constant(node, right, constant)
		       : index_computed(node);
}

static struct index narrowed(struct index index, int64_t low, int64_t high)
{
	low = MAX(low, index.low);
	high = MIN(high, index.high);
	if (low <= high) {
		index.low = low;
		index.high = high;
	}
	return index;
}

struct index index_within(struct index index, int64_t low, int64_t high)
{
	if (index.scale < 0 || __builtin_sub_overflow(low, index.addend, &low) ||
	    __builtin_sub_overflow(high, index.addend, &high))
		return index;
	return narrowed(index, divide_down(low, index.scale) + (low % index.scale != 0),
			divide_down(high, index.scale));
}

struct index index_compared(struct index index, enum ir_operator op, int64_t constant)
{
	if (constant == INT64_MIN || constant == INT64_MAX)
		return index;
	if (op == OP_EQUAL)
		return index_within(index, constant, constant);
	if (op == OP_GREATER || op == OP_GREATER_EQUAL)
		return index_within(index, constant + (op == OP_GREATER), INT64_MAX);
	if (op != OP_LESS && op != OP_LESS_EQUAL)
		return index;
	/* Who tests only for the end of an array takes its index to be positive. */
	return index_within(index, constant > 0 && !index_is_limited(&index) ? 0 : INT64_MIN,
			    constant - (op == OP_LESS));
}

static bool have_one_source(const struct index *a, const struct index *b)
{
	if (a->source != b->source)
		return false;
	if (a->source == INDEX_COMPUTED)
		return a->node == b->node;
	return a->source == INDEX_CPU || origin_equal(&a->origin, &b->origin);
}

struct index index_limited(struct index index, const struct index *known)
{
	return have_one_source(&index, known) ? narrowed(index, known->low, known->high) : index;
}

bool index_equal(const struct index *a, const struct index *b)
{
	return a->low == b->low && a->high == b->high && a->scale == b->scale &&
	       a->addend == b->addend && a->source == b->source &&
	       (a->source == INDEX_COMPUTED ||
		(have_one_source(a, b) && a->size == b->size && a->is_signed == b->is_signed));
}

bool index_is_limited(const struct index *index)
{
	if (!index->size)
		return true;

	struct index any = of_bits(NULL, 8 * index->size, index->is_signed);

	return index->low != any.low || index->high != any.high;
}
