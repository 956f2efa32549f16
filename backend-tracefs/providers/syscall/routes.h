/*
 * routes.h - by which kernel event each system call reaches its probe.
 *
 * A few calls each use their own tracepoint, and many share the raw one. Memory is copied at a
 * call's own by an eprobe; where that cannot be done, a kprobe on the call's handler stands in.
 *
 * A call's own tracepoint skips 32-bit processes, so theirs come through kprobes. The raw one has
 * them, but under their own numbering and unmarked, so the task table tells them apart.
 *
 * The VM's plan and the hist plan both ask here.
 */
#pragma once

#include "backend-tracefs/capture/route.h"
#include "backend-tracefs/providers/syscall/syscall.h"

struct call_need {
	const struct call *call;
	enum direction direction;
	size_t probe_count; /* that could share an event with this one */
	size_t apart_count; /* of the probes in this direction that do not share one */
	/* What the clauses read that the raw event does not give, or NULL. */
	const char *beyond_raw;
	bool fetches;		/* something that is no field of the call's own event */
	uint64_t fetched_slots; /* the arguments that those fetches start from */
	bool follows_saved;	/* a pointer that was saved at another probe */
	uint64_t slots;		/* all the arguments that are read */
	bool reads_task;	/* curthread */
	bool is_for_vm;		/* and not for a hist */
};

enum call_route {
	BY_SHARED_EVENT,
	BY_OWN_EVENT, /* for a 32-bit call, a kprobe on the function that dispatches it */
	BY_HANDLER,
	BY_RAW_EVENT, /* the shared one after all, with what it can give */
};

/* An enum call_route, or NO_ROUTE. */
int syscall_route(struct plan *plan, enum abi abi, const struct call_need *need);
/* Why one route cannot meet the need, or NULL. */
const char *syscall_route_obstacle(struct plan *plan, enum abi abi, enum call_route route,
				   const struct call_need *need);
/* Why BY_HANDLER could not meet it for any call, or NULL. */
const char *syscall_handlers_obstacle(struct plan *plan, enum abi abi,
				      const struct call_need *need);
/* Why the function that dispatches 32-bit calls cannot be probed, or NULL. */
const char *syscall_dispatcher_obstacle(struct system *system, enum direction direction);
/* Whether a hist on the call's own event would have all of its arguments. */
bool syscall_event_suits_hist(struct system *system, const struct call *call,
			      enum direction direction);
/* Whether the call's own return event also fires when a 32-bit program execs a 64-bit one. */
bool syscall_returns_for_exec(struct system *system, const struct call *call);
