#include "backend-tracefs/capture/route.h"

#include <string.h>

/* Hundreds of probes often go the same way. */
void route_note(struct plan *plan, const char *need, const char *route, const char *obstacle)
{
	vec_each(note, &plan->route_notes)
		if (!strcmp(note->need, need) && !strcmp(note->route, route) &&
		    !strcmp(note->obstacle ?: "", obstacle ?: ""))
			return;
	vec_push(&plan->route_notes, (struct route_note){ need, route, obstacle });
}

int route_choose(struct plan *plan, const struct route_list *list, const void *need)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *obstacle = list->routes[i].obstacle(plan, need);

		route_note(plan, list->need, list->routes[i].title, obstacle);
		if (!obstacle)
			return i;
	}
	return NO_ROUTE;
}
