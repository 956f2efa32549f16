#include "dcore/analysis/origin.h"

#include "dcore/analysis/index.h"

static bool sums_equal(const struct sum *a, const struct sum *b)
{
	return a == b || (a->is_in_array == b->is_in_array && origin_equal(&a->base, &b->base) &&
			  index_equal(&a->index, &b->index));
}

bool origins_share_root(const struct origin *a, const struct origin *b)
{
	if (a->kind != b->kind || a->clause != b->clause)
		return false;
	if (a->kind == ORIGIN_SUM)
		return sums_equal(a->sum, b->sum);
	if (a->kind != ORIGIN_READ)
		return a->slot == b->slot;
	return a->read->space == b->read->space &&
	       origin_equal(&a->read->address, &b->read->address);
}

bool origin_equal(const struct origin *a, const struct origin *b)
{
	return a->offset == b->offset && origins_share_root(a, b);
}

/* NULL at the start of the chain. */
static const struct origin *step_back(const struct origin *origin)
{
	if (origin->kind == ORIGIN_SUM)
		return &origin->sum->base;
	return origin->kind == ORIGIN_READ ? &origin->read->address : NULL;
}

const struct origin *origin_start(const struct origin *origin)
{
	while (step_back(origin))
		origin = step_back(origin);
	return origin;
}

unsigned origin_weight(const struct origin *origin)
{
	while (origin->kind == ORIGIN_READ)
		origin = &origin->read->address;
	return origin->kind == ORIGIN_SUM ? origin->sum->weight : 0;
}

bool origin_enters_kernel(const struct origin *origin)
{
	for (; origin; origin = step_back(origin))
		if (origin->kind == ORIGIN_CURTHREAD ||
		    (origin->kind == ORIGIN_READ && origin->read->space == SPACE_KERNEL))
			return true;
	return false;
}
