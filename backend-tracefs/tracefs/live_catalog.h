/* live_catalog.h - the running kernel's events, from tracefs. */
#pragma once

#include "backend-tracefs/events/catalog.h"
#include "backend-tracefs/tracefs/files.h"

/* The start of every instance and event group of every run. Such events are not listed. */
#define RUN_PREFIX "dtracefs_"

struct catalog *live_catalog_create(struct tracefs_instance *tracefs);
void live_catalog_free(struct catalog *catalog);
