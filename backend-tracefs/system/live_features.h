/* live_features.h - finds what the running kernel can do, by looking and never by its version. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "backend-tracefs/tracefs/files.h"

struct feature_search {
	struct system *system;
	struct tracefs_instance *tracefs; /* NULL until it has been opened */
	struct strbuf readme;		  /* which lists the syntax that the kernel takes */
};

/* As system_lacks(). */
const char *feature_search_run(struct feature_search *search, enum kernel_feature feature);
