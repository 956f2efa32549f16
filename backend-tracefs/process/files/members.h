/*
 * members.h - steps from one kernel struct to another, for a tap's fetches.
 *
 * Nothing here is checked for faults. A step that cannot be taken sets the tap's refusal.
 */
#pragma once

#include "backend-tracefs/capture/place.h"

/* The place of a member ("d_name.name") of the struct that is at `place`. */
struct place member_at(struct tap *tap, struct place place, const char *type, const char *member);
/* The struct that has such a member at `place`. */
struct place container_at(struct tap *tap, struct place place, const char *type,
			  const char *member);
/* What the pointer in such a member points to. */
struct place target_at(struct tap *tap, struct place place, const char *type, const char *member);
/* `type` is as for tap_fetch(). */
const struct capture *tap_fetch_at(struct tap *tap, struct place place, const char *type);
