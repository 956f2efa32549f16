/*
 * fprobes.h - the arguments and results of any number of functions, beside the graph tracer.
 *
 * One fprobe event covers all the functions that a pattern matches, and has their registers. But
 * nothing counts the calls that it misses. The graph tracer has a record of the same moment, just
 * before or just after, so each of those that stays alone is counted as a miss.
 */
#pragma once

#include "backend-tracefs/providers/fbt/traced_functions.h"

struct fprobe_request {
	struct instance *instance; /* the graph tracer's, which must be switched on later */
	const char *pattern;
	enum fbt_edge edge;
	uint64_t slots;
	struct traced_functions *functions;
	struct loc loc;
};

struct fprobe;

struct fprobe *fprobe_plan(struct plan *plan, const struct fprobe_request *request,
			   struct diag *diag);
/* For each record of the graph tracer's at a function whose probe the fprobe fires. */
void fprobe_expect(struct fprobe *fprobe, const struct hit *hit, const struct traced_probe *probe);
