#include "backend-tracefs/capture/place.h"

struct place place_behind(struct tap *tap, const struct fetch *pointer)
{
	return (struct place){ .base = fetch_keep(&tap->plan->arena, pointer) };
}

static int64_t offset_of(struct tap *tap, enum kernel_member member)
{
	const struct member_layout *layout = system_member(tap->plan->system, member);

	if (!layout)
		tap_refuse(tap, system_member_absence(tap->plan->system, member));
	return layout ? layout->offset : 0;
}

struct place member_at(struct tap *tap, struct place place, enum kernel_member member)
{
	place.offset += offset_of(tap, member);
	return place;
}

struct place container_at(struct tap *tap, struct place place, enum kernel_member member)
{
	place.offset -= offset_of(tap, member);
	return place;
}

struct place target_at(struct tap *tap, struct place place, enum kernel_member member)
{
	place = member_at(tap, place, member);
	return place_behind(tap, AT(place));
}

const struct capture *tap_member_at(struct tap *tap, struct place place, enum kernel_member member)
{
	return tap_fetch(tap, FETCH(FETCH_LOAD, .from = place.base, .number = place.offset,
				    .member = member));
}

const struct capture *tap_text_at(struct tap *tap, struct place place)
{
	return tap_fetch(tap, AS(AT(place), STRING));
}
