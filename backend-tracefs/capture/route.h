/*
 * route.h - chooses among the ways to meet one need.
 *
 * A need, such as a system call's entry, has an ordered list of routes. The first that nothing
 * stands in the way of is taken. The plan keeps a note of each that was looked at, for --explain.
 */
#pragma once

#include "backend-tracefs/capture/plan.h"

struct route {
	const char *title;
	/* Why it cannot meet the need on this system, or NULL. The text lasts as long as the plan.
	 */
	const char *(*obstacle)(struct plan *plan, const void *need);
};

struct route_list {
	const char *need;
	const struct route *routes;
	size_t count;
};

enum {
	NO_ROUTE = -1
};

/* The index of the route that is taken, or NO_ROUTE. */
int route_choose(struct plan *plan, const struct route_list *list, const void *need);
/* For routes that are rows of some other table. `obstacle` is NULL for the one that is taken. */
void route_note(struct plan *plan, const char *need, const char *route, const char *obstacle);
