#include "backend-tracefs/tracefs/kprobe_profile.h"

#include <string.h>

/* Each line is a name, its hits and its misses. */
int64_t kprobe_misses(struct tracefs_instance *tracefs, struct strbuf *profile, const char *name)
{
	if (!profile->length && tracing_load(tracefs, "kprobe_profile", profile) < 0)
		return -1;

	autofree char *word = xasprintf(" %s ", name);
	char *line = strstr(strbuf_text(profile), word);

	if (!line)
		return -1;
	line += strlen(word);
	line += strspn(line, " ");
	return strtoll(line + strcspn(line, " "), NULL, 10);
}
