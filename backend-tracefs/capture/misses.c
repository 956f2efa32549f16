#include "backend-tracefs/capture/misses.h"

#include "backend-tracefs/capture/tap.h"
#include "backend-tracefs/tracefs/files.h"

/* Each line of kprobe_profile is a name, its hits and its misses. */
static uint64_t misses_of(struct tracefs_instance *tracefs, struct strbuf *profile,
			  const char *kprobe)
{
	if (!profile->length && tracing_load(tracefs, "kprobe_profile", profile) < 0)
		return 0;

	autofree char *name = xasprintf(" %s ", kprobe);
	char *line = strstr(strbuf_text(profile), name);

	if (!line)
		return 0;
	line += strlen(name);
	line += strspn(line, " ");
	return strtoull(line + strcspn(line, " "), NULL, 10);
}

uint64_t count_missed_hits(const struct run *run, struct tracefs_instance *tracefs)
{
	const struct plan *plan = run->plan;
	uint64_t missed = run->missed_count;
	STRBUF(profile);

	vec_each(tap, &plan->taps)
		if (!(*tap)->event)
			missed += misses_of(tracefs, &profile, (*tap)->parts.items[0]->name);
	vec_each(name, &plan->counting_kprobes)
		missed += misses_of(tracefs, &profile, *name);
	return missed;
}
