/* trial.h - compiles and plans programs against one open recording, to see which it can answer. */
#pragma once

#include "backend-tracefs/engine/driver.h"
#include "backend-tracefs/offline/input/recording.h"

struct opened_file {
	const char *path;
	const char *arch; /* of --arch, or NULL */
	struct recording *recording;
};

struct verdict {
	bool answers, lacks_only_events;
	struct strbuf text; /* the probes that a provider has; or else what the file lacks */
};

/* A driver that leaves the recording open. Free it with trial_driver_free(). */
struct driver *trial_driver_create(const struct opened_file *file, const struct options *options,
				   struct diag *diag);
void trial_driver_free(const struct opened_file *file, struct driver *driver);
/* Completes a plan as a replay would. */
int trial_plan(struct driver *driver, struct plan *plan, struct diag *diag);

/* With its default flags, and operands that match everything. */
void try_tool(const struct opened_file *file, const char *name, struct verdict *verdict);
void try_probes(const struct opened_file *file, const char *description, struct verdict *verdict);
