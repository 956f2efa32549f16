#include "dcore/base/period.h"

#include <ctype.h>
#include <strings.h>

#include "dcore/base/alloc.h"

bool seconds_parse(const char *text, uint64_t *nanoseconds)
{
	char *rest;

	if (!isdigit((unsigned char)*text) ||
	    __builtin_mul_overflow(strtoull(text, &rest, 10), SECOND, nanoseconds))
		return false;
	rest += *rest == '.';
	for (uint64_t place = SECOND / 10; place && isdigit((unsigned char)*rest); place /= 10)
		if (__builtin_add_overflow(*nanoseconds, place * (*rest++ - '0'), nanoseconds))
			return false;
	return !*rest;
}

uint64_t period_parse(const char *text)
{
	static const struct {
		const char *brief, *full;
		uint64_t nanoseconds; /* 0 for a frequency */
	} units[] = {
		{ "", "hz", 0 },
		{ "ns", "nsec", 1 },
		{ "us", "usec", 1000 },
		{ "ms", "msec", MILLISECOND },
		{ "s", "sec", SECOND },
		{ "m", "min", 60 * SECOND },
		{ "h", "hour", 3600 * SECOND },
		{ "d", "day", 86400 * SECOND },
	};
	char *unit;
	uint64_t count = strtoull(text, &unit, 10);

	if (!isdigit((unsigned char)*text) || !count)
		return 0;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		uint64_t each = units[i].nanoseconds;

		if (strcasecmp(unit, units[i].brief) != 0 && strcasecmp(unit, units[i].full) != 0)
			continue;
		if (!each)
			return count > SECOND ? 1 : SECOND / count;
		return count > INT64_MAX / each ? 0 : count * each;
	}
	return 0;
}
