#include "backend-tracefs/offline/input/file_catalog.h"

#include <fnmatch.h>

#include "backend-tracefs/offline/input/format_check.h"

struct catalog_entry *file_catalog_entry(const struct file_catalog *catalog, const char *system,
					 const char *name)
{
	autofree char *key = xasprintf("%s/%s", system, name);

	return table_find(&catalog->by_name, key, strlen(key));
}

static int list(struct catalog *base, const char *system_pattern, event_name_list *events,
		UNUSED struct diag *diag)
{
	struct file_catalog *catalog = CONTAINER_OF(base, struct file_catalog, catalog);

	vec_each(entry, &catalog->entries)
		if (!(*entry)->is_unlisted && !fnmatch(system_pattern, (*entry)->name.system, 0))
			vec_push(events, (*entry)->name);
	return 0;
}

static const struct event_format *find(struct catalog *base, const char *system, const char *name,
				       struct diag *diag)
{
	struct file_catalog *catalog = CONTAINER_OF(base, struct file_catalog, catalog);
	struct catalog_entry *entry = file_catalog_entry(catalog, system, name);
	DIAG(cause);

	if (!entry || entry->format)
		return entry ? entry->format : NULL;

	autofree char *text = format_make_safe(entry->text);

	if (text)
		entry->format = event_format_parse(&catalog->arena, system, text, base->long_size,
						   base->is_swapped, &cause);
	if (!entry->format) {
		diag_clear(&cause);
		diag_fail(&cause, "the recording is damaged in its format of %s/%s", system, name);
		diag_forward(diag, &cause);
		diag_forward(catalog->damage, &cause);
	}
	return entry->format;
}

void file_catalog_init(struct file_catalog *catalog, struct diag *damage)
{
	*catalog = (struct file_catalog){
		.catalog = { .list = list, .find = find, .long_size = 8 },
		.by_name = TABLE_OF(struct catalog_entry),
		.damage = damage,
	};
}

/* Names end up in listings and messages. */
static bool is_printable_name(struct span name)
{
	for (const char *at = name.at; at < name.end; at++)
		if (*at <= ' ' || *at > '~' || *at == '/')
			return false;
	return !span_is_empty(name) && span_length(name) < 256;
}

bool file_catalog_add(struct file_catalog *catalog, struct span system, struct span text)
{
	struct span rest = text;
	struct span name = span_take_until(&rest, '\n');

	if (!span_take(&name, "name: ") || !is_printable_name(name) || !is_printable_name(system))
		return false;

	autofree char *key = xasprintf("%.*s/%.*s", SPAN_ARGS(system), SPAN_ARGS(name));
	bool is_new;
	struct catalog_entry *entry = table_insert(&catalog->by_name, key, strlen(key), &is_new);

	if (is_new) {
		entry->name.system = arena_strndup(&catalog->arena, system.at, span_length(system));
		entry->name.name = arena_strndup(&catalog->arena, name.at, span_length(name));
		entry->text = text;
		vec_push(&catalog->entries, entry);
	}
	return true;
}

void file_catalog_free(struct file_catalog *catalog)
{
	vec_free(&catalog->entries);
	table_free(&catalog->by_name);
	arena_free(&catalog->arena);
}
