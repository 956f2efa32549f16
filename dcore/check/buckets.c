#include "dcore/check/buckets.h"

#include <inttypes.h>

struct parameter {
	const char *what;
	size_t field; /* in struct aggregation */
	int64_t least, most;
	const char *type_tag, *low_tag, *high_tag, *match_tag;
};

#define FIELD(name) offsetof(struct aggregation, name)

static const struct parameter linear[] = {
	{ "lower bound", FIELD(low), INT32_MIN, INT32_MAX, "D_LQUANT_BASETYPE", "D_LQUANT_BASEVAL",
	  "D_LQUANT_BASEVAL", "D_LQUANT_MATCHBASE" },
	{ "upper bound", FIELD(high), INT32_MIN, INT32_MAX, "D_LQUANT_LIMTYPE", "D_LQUANT_LIMVAL",
	  "D_LQUANT_LIMVAL", "D_LQUANT_MATCHLIM" },
	{ "step", FIELD(step), 1, UINT16_MAX, "D_LQUANT_STEPTYPE", "D_LQUANT_STEPTYPE",
	  "D_LQUANT_STEPVAL", "D_LQUANT_MATCHSTEP" },
};

static const struct parameter logarithmic[] = {
	{ "factor", FIELD(factor), 2, UINT16_MAX, "D_LLQUANT_FACTORTYPE", "D_LLQUANT_FACTORVAL",
	  "D_LLQUANT_FACTORVAL", "D_LLQUANT_MATCHFACTOR" },
	{ "low magnitude", FIELD(low), 0, UINT16_MAX, "D_LLQUANT_LMAGTYPE", "D_LLQUANT_LMAGVAL",
	  "D_LLQUANT_LMAGVAL", "D_LLQUANT_MATCHLMAG" },
	{ "high magnitude", FIELD(high), 0, UINT16_MAX, "D_LLQUANT_HMAGTYPE", "D_LLQUANT_HMAGVAL",
	  "D_LLQUANT_HMAGVAL", "D_LLQUANT_MATCHHMAG" },
	{ "number of steps", FIELD(step), 1, UINT16_MAX, "D_LLQUANT_STEPTYPE", "D_LLQUANT_STEPTYPE",
	  "D_LLQUANT_STEPVAL", "D_LLQUANT_MATCHSTEPS" },
};

static int64_t *field_of(const struct aggregation *aggregation, const struct parameter *parameter)
{
	return (int64_t *)((const char *)aggregation + parameter->field);
}

/* The parameters follow the value, so the first is argument 1. */
static bool read_parameters(struct checker *checker, const struct call *call,
			    const struct parameter *parameters, size_t first, size_t end,
			    struct aggregation *aggregation)
{
	for (size_t i = first; i < end && i + 1 < call->count; i++) {
		const struct parameter *parameter = &parameters[i];
		int64_t *value = field_of(aggregation, parameter);

		if (constant_argument(checker, call, i + 1, parameter->type_tag, parameter->what,
				      value) < 0)
			return false;
		if (*value < parameter->least || *value > parameter->most)
			return reject(checker, call->arguments[i + 1]->loc,
				      *value < parameter->least ? parameter->low_tag
								: parameter->high_tag,
				      "the %s of %s() must be from %" PRId64 " to %" PRId64,
				      parameter->what, call->ast->text, parameter->least,
				      parameter->most);
	}
	return true;
}

static bool read_linear(struct checker *checker, const struct call *call, struct aggregation *shape)
{
	struct loc loc = call->ast->loc;

	if (!read_parameters(checker, call, linear, 0, 2, shape))
		return false;
	if (shape->low >= shape->high)
		return reject(checker, loc, "D_LQUANT_MISMATCH",
			      "the lower bound of lquantize() must be below the upper");
	if (!read_parameters(checker, call, linear, 2, COUNT_OF(linear), shape))
		return false;

	int64_t range = shape->high - shape->low;

	if (range < shape->step)
		return reject(checker, loc, "D_LQUANT_STEPLARGE",
			      "the step of lquantize() is larger than its range");
	if (range >= (UINT16_MAX + 1) * shape->step)
		return reject(checker, loc, "D_LQUANT_STEPSMALL",
			      "lquantize() has at most %d buckets; use a larger step", UINT16_MAX);
	return true;
}

/* 0 where it passes 63 bits. */
static int64_t power(int64_t base, int64_t exponent)
{
	int64_t result = 1;

	while (exponent--)
		if (__builtin_mul_overflow(result, base, &result))
			return 0;
	return result;
}

static bool read_logarithmic(struct checker *checker, const struct call *call,
			     struct aggregation *shape)
{
	struct loc loc = call->ast->loc;

	if (!read_parameters(checker, call, logarithmic, 0, COUNT_OF(logarithmic), shape))
		return false;
	if (shape->high < shape->low)
		return reject(checker, loc, "D_LLQUANT_HMAGVAL",
			      "the high magnitude of llquantize() is below the low one");
	if (!power(shape->factor, shape->high + 1))
		return reject(checker, loc, "D_LLQUANT_HMAGVAL",
			      "the high magnitude of llquantize() does not fit in 64 bits");

	int64_t span = power(shape->factor, (shape->low ? shape->low : 1) + 1);

	if (shape->factor % shape->step && (shape->step % shape->factor || span % shape->step))
		return reject(checker, loc, "D_LLQUANT_STEPVAL",
			      "the number of steps of llquantize() must divide %" PRId64
			      ", or be a multiple of it that divides %" PRId64,
			      shape->factor, span);
	return true;
}

bool read_buckets(struct checker *checker, const struct call *call, struct aggregation *aggregation)
{
	if (aggregation->function != AGG_LQUANTIZE && aggregation->function != AGG_LLQUANTIZE)
		return true;
	aggregation->step = 1;
	if (aggregation->function == AGG_LQUANTIZE)
		return read_linear(checker, call, aggregation);
	return read_logarithmic(checker, call, aggregation);
}

bool match_buckets(struct checker *checker, const struct call *call,
		   const struct aggregation *aggregation)
{
	bool is_linear = aggregation->function == AGG_LQUANTIZE;
	const struct parameter *parameter = is_linear ? linear : logarithmic;
	size_t count = is_linear ? COUNT_OF(linear) : COUNT_OF(logarithmic);
	struct aggregation again = { .function = aggregation->function };

	if (!read_buckets(checker, call, &again))
		return false;
	for (; count--; parameter++)
		if (*field_of(&again, parameter) != *field_of(aggregation, parameter))
			return reject(checker, call->ast->loc, parameter->match_tag,
				      "the %s of @%s is %" PRId64 " here, but %" PRId64 " before",
				      parameter->what, aggregation->name,
				      *field_of(&again, parameter),
				      *field_of(aggregation, parameter));
	return true;
}
