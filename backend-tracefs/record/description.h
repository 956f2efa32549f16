/* description.h - fills in the setup of a run that is being recorded. */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/record/setup.h"

/* Stands between the compiler and the system, and notes what it is told. */
struct description {
	struct setup setup;
	struct backend *backend;
	struct provider provider;
	struct kernel_names names;
	struct program_finder finder;
	struct provider *providers[2];
	VEC(probe_list) matches; /* by saved description */
};

void description_init(struct description *description, struct backend *backend);
void description_free(struct description *description);
void description_watch(struct description *description, struct compile_request *request);
/* The setup's first probes are then those of the plan's program, in order. */
void description_complete(struct description *description, const struct plan *plan);
