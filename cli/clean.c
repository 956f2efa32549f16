#include "cli/clean.h"

#include <stdio.h>

#include "backend-tracefs/tracefs/files.h"
#include "backend-tracefs/tracefs/lease.h"
#include "backend-tracefs/tracefs/leftovers.h"

int clean(struct diag *diag)
{
	autotracefs struct tracefs_instance *tracefs = tracing_open(diag);
	autoclose int leases = !tracefs ? -1 : leases_open(tracefs, diag);
	run_list dead = { 0 };

	if (leases < 0)
		return -1;
	leftovers_find(tracefs, leases, &dead);
	if (!dead.count)
		puts("No dead run has left anything.");
	vec_each(run, &dead)
		if (leftovers_remove(tracefs, *run, diag) == 0)
			printf("Removed what process %d left.\n", *run);
	vec_free(&dead);
	return diag_failed(diag) ? -1 : 0;
}
