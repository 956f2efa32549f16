#include "backend-tracefs/fetch/fetch.h"

#include <string.h>

const struct fetch *fetch_keep(struct arena *arena, const struct fetch *fetch)
{
	struct fetch *copy = arena_copy(arena, fetch, sizeof(*fetch));

	if (fetch->from)
		copy->from = fetch_keep(arena, fetch->from);
	if (fetch->name)
		copy->name = arena_strdup(arena, fetch->name);
	return copy;
}

bool fetch_equal(const struct fetch *a, const struct fetch *b)
{
	if (!a || !b)
		return a == b;
	return a->op == b->op && a->number == b->number && a->member == b->member &&
	       a->space == b->space && !strcmp(a->name ?: "", b->name ?: "") &&
	       a->type == b->type && fetch_equal(a->from, b->from);
}

const struct fetch *fetch_base(const struct fetch *fetch)
{
	return fetch->from ? fetch_base(fetch->from) : fetch;
}

bool fetch_has_load(const struct fetch *fetch)
{
	return fetch && (fetch->op == FETCH_LOAD || fetch_has_load(fetch->from));
}

bool fetch_has_member(const struct fetch *fetch)
{
	return fetch && (fetch->member || fetch_has_member(fetch->from));
}
