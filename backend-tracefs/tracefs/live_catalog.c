#include "backend-tracefs/tracefs/live_catalog.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#include "backend-tracefs/tracefs/files.h"
#include "dcore/base/table.h"
#include "dcore/base/text.h"

struct live_catalog {
	struct catalog catalog;
	struct tracefs_instance *tracefs;
	struct arena arena;
	struct table formats; /* by path */
	struct utsname kernel;
};

static int is_folder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && entry->d_name[0] != '.' &&
	       !text_starts_with(entry->d_name, RUN_PREFIX);
}

/* The names are in the arena, sorted. */
static const char **list_folders(struct live_catalog *live, const char *path, int *count)
{
	autofree struct dirent **entries = NULL;

	autofree char *folder = tracing_path(live->tracefs, path);

	*count = scandir(folder, &entries, is_folder, alphasort);

	const char **names = arena_array(&live->arena, const char *, *count > 0 ? *count : 0);

	for (int i = 0; i < *count; i++) {
		names[i] = arena_strdup(&live->arena, entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}

static int list_events(struct catalog *catalog, const char *system_pattern, event_name_list *events,
		       struct diag *diag)
{
	struct live_catalog *live = CONTAINER_OF(catalog, struct live_catalog, catalog);
	int system_count, name_count;
	const char **systems = list_folders(live, "events", &system_count);

	if (system_count < 0)
		return diag_errno(diag, "cannot list the kernel's events (CONFIG_EVENT_TRACING)");
	for (int i = 0; i < system_count; i++) {
		if (*system_pattern && fnmatch(system_pattern, systems[i], 0))
			continue;

		autofree char *path = xasprintf("events/%s", systems[i]);
		const char **names = list_folders(live, path, &name_count);

		for (int j = 0; j < name_count; j++)
			vec_push(events, (struct event_name){ systems[i], names[j] });
	}
	return 0;
}

static const struct event_format *find_event(struct catalog *catalog, const char *system,
					     const char *name, struct diag *diag)
{
	struct live_catalog *live = CONTAINER_OF(catalog, struct live_catalog, catalog);
	autofree char *path = xasprintf("events/%s/%s/format", system, name);
	const struct event_format **format = table_insert(&live->formats, path, strlen(path), NULL);
	STRBUF(text);

	if (!*format && tracing_has(live->tracefs, path) &&
	    tracing_read(live->tracefs, path, &text, diag) == 0)
		*format = event_format_parse(&live->arena, system, strbuf_text(&text),
					     catalog->long_size, false, diag);
	return *format;
}

struct catalog *live_catalog_create(struct tracefs_instance *tracefs)
{
	struct live_catalog *live = xcalloc(1, sizeof(*live));

	uname(&live->kernel);
	live->tracefs = tracefs;
	live->formats = TABLE_OF(const struct event_format *);
	live->catalog = (struct catalog){
		.list = list_events,
		.find = find_event,
		.machine = live->kernel.machine,
		.long_size = sizeof(long),
	};
	return &live->catalog;
}

void live_catalog_free(struct catalog *catalog)
{
	struct live_catalog *live = CONTAINER_OF(catalog, struct live_catalog, catalog);

	table_free(&live->formats);
	arena_free(&live->arena);
	free(live);
}
