/*
 * incident.h - adds to a recording what the tools would read, going by their own D.
 *
 * A tool is compiled with variables in place of its flags, so that no clause or branch is left out.
 */
#pragma once

#include "backend-tracefs/engine/driver.h"
#include "cli/input/arguments.h"

struct incident;

/*
 * Plans the tools, and warns of those, and of the flags, that this kernel cannot serve.
 * It comes before the run's own program is compiled, since it raises strsize to what they need.
 */
struct incident *incident_create(struct arguments *arguments, struct backend *backend,
				 struct diag *diag);
/* Once the program has been compiled from that request. The incident must outlast it. */
int incident_join(struct incident *incident, const struct compile_request *request,
		  struct program *program, struct diag *diag);
/* Takes NULL. */
void incident_free(struct incident *incident);
