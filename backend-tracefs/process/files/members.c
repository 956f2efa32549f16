#include "backend-tracefs/process/files/members.h"

struct place member_at(struct tap *tap, struct place place, const char *type, const char *member)
{
	struct arena *arena = &tap->plan->arena;
	autofree char *spelling = xasprintf("%s(%s)->%s", type, place.base, member);
	struct place found = place;
	DIAG(diag);

	if (!place_of_member(tap->plan->system, arena, spelling, &found, &diag) && !tap->refusal)
		tap->refusal = arena_strndup(arena, diag.text.bytes, diag.text.length - 1);
	return (struct place){ place.base, .offset = place.offset + found.offset };
}

struct place container_at(struct tap *tap, struct place place, const char *type, const char *member)
{
	place.offset -= member_at(tap, (struct place){ .base = place.base }, type, member).offset;
	return place;
}

struct place target_at(struct tap *tap, struct place place, const char *type, const char *member)
{
	return (struct place){ .base = place_value(&tap->plan->arena,
						   member_at(tap, place, type, member)) };
}

const struct capture *tap_fetch_at(struct tap *tap, struct place place, const char *type)
{
	return tap_fetch(tap, place_value(&tap->plan->arena, place), type);
}
