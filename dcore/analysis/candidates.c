#include "dcore/analysis/candidates.h"

enum {
	MOST_CANDIDATES = 12,
	MOST_SUMS = 16, /* in one address, with those in its indexes */
	/* A mask that clears no more than these takes flags off a pointer. */
	POINTER_FLAGS = 0xff,
};

struct candidates candidates_with(struct arena *arena, struct candidates set,
				  struct candidate added)
{
	for (size_t i = 0; i < set.count; i++)
		if (set.items[i].is_copy == added.is_copy &&
		    set.items[i].is_contents == added.is_contents &&
		    origin_equal(&set.items[i].origin, &added.origin))
			return set;
	if (set.count == MOST_CANDIDATES)
		return set;

	struct candidate *items = arena_array(arena, struct candidate, set.count + 1);

	for (size_t i = 0; i < set.count; i++)
		items[i] = set.items[i];
	items[set.count++] = added;
	set.items = items;
	return set;
}

struct candidates candidates_with_number(struct arena *arena, struct candidates set,
					 struct index added)
{
	for (size_t i = 0; i < set.number_count; i++)
		if (index_equal(&set.numbers[i], &added))
			return set;
	if (set.number_count == MOST_CANDIDATES)
		return set;

	struct index *numbers = arena_array(arena, struct index, set.number_count + 1);

	for (size_t i = 0; i < set.number_count; i++)
		numbers[i] = set.numbers[i];
	numbers[set.number_count++] = added;
	set.numbers = numbers;
	return set;
}

struct candidates candidates_either(struct arena *arena, struct candidates a, struct candidates b)
{
	for (size_t i = 0; i < b.count; i++)
		a = candidates_with(arena, a, b.items[i]);
	for (size_t i = 0; i < b.number_count; i++)
		a = candidates_with_number(arena, a, b.numbers[i]);
	a.has_unknown |= b.has_unknown;
	a.limits = NULL;
	return a;
}

struct candidates candidates_converted(struct arena *arena, const struct ir *node,
				       struct candidates operand)
{
	struct candidates result = operand;

	if (type_is_scalar(node->type) && node->type->size == sizeof(int64_t))
		return operand;
	result.number_count = 0;
	for (size_t i = 0; i < operand.number_count && type_is_scalar(node->type); i++)
		result = candidates_with_number(arena, result,
						index_converted(operand.numbers[i], node));
	return result;
}

/* A pointer in a copy of a struct can be fetched from the struct itself. */
static struct candidate pointer_in(struct arena *arena, const struct ir *node, struct origin at)
{
	struct memory_read *read = arena_copy(arena, at.read, sizeof(*at.read));

	read->address.offset += (uint64_t)at.offset;
	read->size = node->type->size;
	return (struct candidate){ .origin = { ORIGIN_READ, .read = read, .clause = at.clause } };
}

struct candidates candidates_of_field(struct arena *arena, const struct ir *node,
				      struct candidates whole)
{
	const struct ir *offset = node->operands[1];
	struct candidates result = whole;

	result.count = 0;
	for (size_t i = 0; i < whole.count; i++) {
		struct candidate part = whole.items[i];

		if (part.is_contents) {
			if (offset->kind != IR_INTEGER)
				continue;
			part.origin.offset += (uint64_t)offset->integer;
			if (node->type->kind == TYPE_POINTER)
				part = pointer_in(arena, node, part.origin);
			else if (!type_is_record(node->type))
				continue;
		}
		result = candidates_with(arena, result, part);
	}
	return result;
}

static struct origin moved_origin(const struct surroundings *at, struct origin origin,
				  uint64_t distance)
{
	origin.offset = scalar_narrow(origin.offset + distance, at->word_size,
				      origin.kind != ORIGIN_CONSTANT);
	return origin;
}

static struct candidates moved(const struct surroundings *at, struct candidates set,
			       uint64_t distance)
{
	struct candidates result = { .has_unknown = set.has_unknown };

	for (size_t i = 0; i < set.count; i++) {
		struct candidate candidate = set.items[i];

		candidate.origin = moved_origin(at, candidate.origin, distance);
		result = candidates_with(at->arena, result, candidate);
	}
	return result;
}

static struct index limited(const struct surroundings *at, struct index index)
{
	for (const struct limit *limit = at->limits; limit; limit = limit->outer)
		index = index_limited(index, &limit->index);
	return index;
}

static struct candidates with_sum(const struct surroundings *at, const struct ir *node,
				  struct candidates set, struct origin base, struct index index)
{
	struct sum sum = { base, limited(at, index), .loc = node->loc };
	struct origin origin = { ORIGIN_SUM, .clause = at->clause };

	sum.weight = 1 + origin_weight(&base) + origin_weight(&index.origin);
	if (sum.weight > MOST_SUMS || set.count == MOST_CANDIDATES)
		return set;
	sum.is_in_array = node->array_size && index.scale > 0;
	if (sum.is_in_array)
		sum.index = index_within(sum.index, 0, node->array_size - 1);
	if (base.kind != ORIGIN_CONSTANT) {
		origin.offset = base.offset;
		sum.base.offset = 0;
	}
	sum.index.addend = 0;
	origin.sum = arena_copy(at->arena, &sum, sizeof(sum));
	return candidates_with(
		at->arena, set,
		(struct candidate){ .origin = moved_origin(at, origin, index.addend) });
}

static struct candidates sums_of(const struct surroundings *at, const struct ir *node,
				 struct candidates bases, struct candidates offsets)
{
	struct candidates sums = { .has_unknown = bases.has_unknown };

	for (size_t i = 0; i < bases.count; i++) {
		for (size_t j = 0; j < offsets.number_count && !bases.items[i].is_copy; j++) {
			struct index index = offsets.numbers[j];

			sums = with_sum(at, node, sums, bases.items[i].origin,
					node->op == OP_ADD ? index : index_negated(index));
		}
	}
	sums.has_unknown |= !sums.count;
	return sums;
}

static bool looks_like_index(const struct surroundings *at, struct candidates value)
{
	/* A variable that holds a pointer is set to 0 too, before or after. */
	const struct index *number = value.numbers;

	while (index_is_constant(number) && number + 1 < value.numbers + value.number_count)
		number++;
	return (value.has_unknown && !value.count) || index_is_constant(number) ||
	       (number->source == INDEX_FETCHED &&
		(number->size < at->word_size || number->scale != 1));
}

static bool is_own_memory(struct candidates value)
{
	bool is_own = !value.has_unknown;

	for (size_t i = 0; i < value.count; i++)
		is_own &= value.items[i].is_copy;
	return is_own;
}

static struct candidates without_flags(const struct surroundings *at, const struct ir *node,
				       struct candidates pointer)
{
	struct index flags = { .node = node, .high = ~node->operands[1]->integer, .scale = 1 };

	return sums_of(at, node, pointer,
		       (struct candidates){ .numbers = &flags, .number_count = 1 });
}

static struct candidates combine_addresses(const struct surroundings *at, const struct ir *node,
					   struct candidates a, struct candidates b)
{
	const struct ir *left = node->operands[0], *right = node->operands[1];

	if (node->op == OP_BIT_AND && right->kind == IR_INTEGER &&
	    ~(uint64_t)right->integer <= POINTER_FLAGS)
		return without_flags(at, node, a);
	if (node->op != OP_ADD && node->op != OP_SUBTRACT)
		return (struct candidates){ .has_unknown = true };
	if (right->kind == IR_INTEGER)
		return moved(at, a,
			     node->op == OP_ADD ? (uint64_t)right->integer
						: -(uint64_t)right->integer);
	if (node->op == OP_ADD && left->kind == IR_INTEGER && !node->array_size &&
	    (!a.count || (b.count && !looks_like_index(at, b))))
		return moved(at, b, left->integer);
	/* A run-time index into the VM's own memory, or into a copy, needs no capture. */
	if (left->kind != IR_INTEGER && is_own_memory(a))
		return (struct candidates){ 0 };
	if (node->op == OP_ADD && !node->array_size && looks_like_index(at, a) && b.count &&
	    !looks_like_index(at, b))
		return sums_of(at, node, b, a);
	return sums_of(at, node, a, b);
}

static const struct limit *limits_of(const struct surroundings *at, const struct ir *node,
				     struct candidates a, struct candidates b)
{
	static const enum ir_operator mirrored[] = {
		[OP_EQUAL] = OP_EQUAL,	[OP_NOT_EQUAL] = OP_NOT_EQUAL,
		[OP_LESS] = OP_GREATER, [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
		[OP_GREATER] = OP_LESS, [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
	};
	bool is_mirrored = node->operands[0]->kind == IR_INTEGER;
	const struct ir *bound = node->operands[!is_mirrored];
	struct candidates tested = is_mirrored ? b : a;
	const struct limit *limits = at->limits;

	if (node->op < OP_EQUAL || bound->kind != IR_INTEGER)
		return NULL;
	for (size_t i = 0; i < tested.number_count; i++) {
		struct limit limit = { index_compared(limited(at, tested.numbers[i]),
						      is_mirrored ? mirrored[node->op] : node->op,
						      bound->integer),
				       limits };

		limits = arena_copy(at->arena, &limit, sizeof(limit));
	}
	return limits;
}

/* An operand of which nothing is known may be any value of its type. */
static struct candidates as_number(struct arena *arena, const struct ir *node,
				   struct candidates value)
{
	if (value.number_count)
		return value;
	return candidates_with_number(arena, value, index_computed(ir_bare(node)));
}

struct candidates candidates_combined(const struct surroundings *at, const struct ir *node,
				      struct candidates left, struct candidates right)
{
	left = as_number(at->arena, node->operands[0], left);
	right = as_number(at->arena, node->operands[1], right);

	struct candidates result = combine_addresses(at, node, left, right);

	for (size_t i = 0; i < left.number_count; i++)
		for (size_t j = 0; j < right.number_count; j++)
			result = candidates_with_number(
				at->arena, result,
				index_combined(node, limited(at, left.numbers[i]),
					       limited(at, right.numbers[j])));
	result.limits = limits_of(at, node, left, right);
	return result;
}
