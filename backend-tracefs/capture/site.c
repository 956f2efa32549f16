#include "backend-tracefs/capture/site.h"

#include "backend-tracefs/kernel/features.h"

struct candidate {
	const char *name;
	size_t copy_count; /* 0 unless the name is a copy's */
};

static struct candidate find_event(struct system *system, const char *group, const char *name)
{
	const struct event_format *event = system_event(system, group, name);

	return (struct candidate){ .name = event ? event->name : NULL };
}

static struct candidate find_function(struct system *system, const char *name)
{
	struct kernel_symbols *symbols = system_symbols(system);
	const struct kernel_symbol *symbol = kernel_symbols_find(symbols, NULL, name);
	size_t copy_count = 0;

	if (!symbol || !symbol->is_code)
		symbol = kernel_symbols_find_copy(symbols, name, &copy_count);
	return (struct candidate){ symbol ? symbol->name : NULL, copy_count };
}

static struct candidate find_first(struct system *system, struct site site)
{
	autofree char *names = xstrdup(site.name);
	struct candidate found = { 0 };

	if (site.kind != SITE_TRACEPOINT && system_lacks(system, FEATURE_KPROBE))
		return found;
	for (char *rest = names; rest && !found.name;) {
		const char *name = strsep(&rest, "|");

		found = site.kind == SITE_TRACEPOINT ? find_event(system, site.system, name)
						     : find_function(system, name);
	}
	return found;
}

const char *site_find(struct system *system, struct site site)
{
	return find_first(system, site).name;
}

static char *describe_absence(struct system *system, struct site site)
{
	int length = strcspn(site.name, "|");

	if (site.kind == SITE_TRACEPOINT && system->recording)
		return xasprintf("the recording lacks its event; record it with 'trace-cmd record "
				 "-e %s:%.*s'",
				 site.system, length, site.name);
	if (site.kind == SITE_TRACEPOINT)
		return xasprintf("the kernel lacks the event %s:%.*s", site.system, length,
				 site.name);

	const char *lack = system_lacks(system, FEATURE_KPROBE);

	return xasprintf("it needs a probe on %.*s(), but %s", length, site.name,
			 lack ? lack : "the kernel has no such function");
}

char *site_obstacle(struct system *system, struct site site, bool reads_arguments)
{
	struct candidate found = find_first(system, site);

	if (!found.name)
		return describe_absence(system, site);

	int length = strcspn(found.name, ".");

	if (found.copy_count > 1)
		return xasprintf("it needs a probe on %.*s(), which the compiler has replaced with "
				 "%zu copies",
				 length, found.name, found.copy_count);
	if (found.copy_count && reads_arguments)
		return xasprintf("it needs the arguments of %.*s(), which the compiler may have "
				 "moved in making %s",
				 length, found.name, found.name);
	return NULL;
}
