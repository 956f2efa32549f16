/*
 * file_catalog.h - a catalog of events whose format files are in memory, each parsed on first use.
 */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/offline/input/span.h"
#include "dcore/base/table.h"

struct file_catalog {
	struct catalog catalog;
	struct arena arena;
	struct table by_name;
	struct diag *damage; /* also hears of a format that cannot be parsed */
	VEC(struct catalog_entry *) entries;
};

struct catalog_entry {
	struct event_name name;
	struct span text;
	bool is_unlisted;		   /* only those who know its name find it */
	const struct event_format *format; /* NULL until someone asks for it */
};

void file_catalog_init(struct file_catalog *catalog, struct diag *damage);
/* The text must last as long as the catalog. False if it does not begin with an event's name. */
bool file_catalog_add(struct file_catalog *catalog, struct span system, struct span text);
struct catalog_entry *file_catalog_entry(const struct file_catalog *catalog, const char *system,
					 const char *name);
void file_catalog_free(struct file_catalog *catalog);
