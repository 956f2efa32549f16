#include "backend-tracefs/system/releases.h"

#include <stdlib.h>
#include <string.h>

#define VERSION(major, minor, patch) (((major)*1000L + (minor)) * 1000 + (patch))

static long parse_version(const char *text)
{
	long numbers[3] = { 0 };
	char *end;

	for (int i = 0; i < 3; i++, text = end + 1) {
		numbers[i] = strtol(text, &end, 10);
		if (*end != '.')
			break;
	}
	return VERSION(numbers[0], numbers[1], numbers[2]);
}

static long stable_version(const char *release, const char *signature)
{
	const char *last_word = strrchr(signature, ' ');

	return parse_version(last_word ? last_word + 1 : release);
}

/* They came in 5.15, so an older kernel that has them has a copy whose age is not known. */
bool eprobes_may_crash(const char *release, const char *signature)
{
	long version = stable_version(release, signature);

	return version < VERSION(5, 15, 80) ||
	       (version >= VERSION(5, 16, 0) && version < VERSION(6, 0, 0));
}

/* The fix is of October 2024. These stable releases are from a month later. */
bool uprobe_strings_may_overrun(const char *release, const char *signature)
{
	long version = stable_version(release, signature);

	return version < VERSION(6, 1, 119) ||
	       (version >= VERSION(6, 2, 0) && version < VERSION(6, 6, 63)) ||
	       (version >= VERSION(6, 7, 0) && version < VERSION(6, 12, 0));
}
