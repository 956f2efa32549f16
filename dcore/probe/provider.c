#include "dcore/probe/provider.h"

#include <fnmatch.h>
#include <string.h>

bool probe_description_split(struct probe_description *parts, char *text, int last)
{
	const char **fields[] = { &parts->provider, &parts->module, &parts->function,
				  &parts->name };

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		*fields[i] = "";
	for (int field = last; field >= 0; field--) {
		char *colon = strrchr(text, ':');

		*fields[field] = colon ? colon + 1 : text;
		if (!colon)
			return true;
		*colon = '\0';
	}
	return false;
}

bool probe_part_matches_all(const char *pattern)
{
	return !pattern[strspn(pattern, "*")];
}

bool probe_part_matches(const char *pattern, const char *part)
{
	if (!*pattern)
		return true;
	if (!strpbrk(pattern, "*?[\\"))
		return !strcmp(pattern, part);
	return !fnmatch(pattern, part, 0);
}

bool probe_matches(const struct probe_description *description, const struct probe *probe)
{
	return probe_part_matches(description->provider, probe->provider) &&
	       probe_part_matches(description->name, probe->name) &&
	       probe_part_matches(description->function, probe->function) &&
	       probe_part_matches(description->module, probe->module);
}
