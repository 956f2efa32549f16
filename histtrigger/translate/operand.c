#include "histtrigger/translate/operand.h"

#include "dcore/base/int128.h"

enum {
	LARGEST_CPU = 65535
};

/* All of 64 bits are held as an int64_t, whatever their sign. */
static void set_view(struct operand *operand, unsigned size, bool is_signed)
{
	operand->size = size;
	operand->is_signed = is_signed || size == 8;
	operand->high = (int64_t)(UINT64_MAX >> (64 - 8 * size + operand->is_signed));
	operand->low = operand->is_signed ? -operand->high - 1 : 0;
}

struct operand operand_number(int64_t number)
{
	return (struct operand){ OPERAND_NUMBER, .offset = number };
}

struct operand operand_of(const struct input *input)
{
	struct operand operand = { input->is_text ? OPERAND_TEXT : OPERAND_SCALAR, input,
				   .scale = 1 };

	if (input->is_text)
		return operand;
	set_view(&operand, input->size, input->is_signed);
	if (input->kind == INPUT_CPU || input->kind == INPUT_TID || input->kind == INPUT_ELAPSED)
		operand.low = 0;
	if (input->kind == INPUT_CPU)
		operand.high = LARGEST_CPU;
	return operand;
}

static bool keeps_value(const struct operand *operand, int64_t input, unsigned size, bool is_signed)
{
	struct int128 value =
		int128_add(int128_product(input, operand->scale), int128_of(operand->offset));

	return !int128_compare(value, int128_of(scalar_narrow(value.low, size, is_signed)));
}

bool operand_narrow(struct operand *operand, unsigned size, bool is_signed)
{
	if (operand->kind == OPERAND_NUMBER) {
		operand->offset = scalar_narrow(operand->offset, size, is_signed);
		return true;
	}
	if (operand->kind != OPERAND_SCALAR)
		return false;
	if (size == 8 || (keeps_value(operand, operand->low, size, is_signed) &&
			  keeps_value(operand, operand->high, size, is_signed)))
		return true;
	if (size > operand->size || !operand_is_unscaled(operand))
		return false;
	set_view(operand, size, is_signed);
	return true;
}

int64_t operand_value(const struct operand *operand, uint64_t raw)
{
	uint64_t input = scalar_narrow(raw, operand->size, operand->is_signed);

	return (int64_t)(input * operand->scale + operand->offset);
}
