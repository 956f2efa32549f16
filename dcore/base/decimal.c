#include "dcore/base/decimal.h"

#include <string.h>
#include <sys/param.h>

enum {
	MOST_DIGITS = 20
};

static int count_digits(uint64_t magnitude)
{
	int count = 1;

	for (uint64_t limit = 10; count < MOST_DIGITS && magnitude >= limit; limit *= 10)
		count++;
	return count;
}

int decimal_length(int64_t number)
{
	return number < 0 ? 1 + count_digits(-(uint64_t)number) : count_digits(number);
}

void decimal_add(struct strbuf *out, int64_t number, bool is_signed, int width)
{
	bool is_negative = is_signed && number < 0;
	uint64_t rest = is_negative ? -(uint64_t)number : (uint64_t)number;
	int length = is_negative + count_digits(rest), size = MAX(abs(width), length);
	char *field = strbuf_extend(out, size), *at = field + (width < 0 ? length : size);

	if (size > length)
		memset(field, ' ', size);
	do {
		*--at = (char)('0' + rest % 10);
		rest /= 10;
	} while (rest);
	if (is_negative)
		at[-1] = '-';
}
