/*
 * place.h - steps from one kernel struct to another, for a tap's fetches.
 *
 * Nothing here is checked for faults, so it is for pointers that the kernel itself trusts. A step
 * that cannot be taken sets the tap's refusal.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* What a fetch points to. */
struct place place_behind(struct tap *tap, const struct fetch *pointer);
/* The place of a member of the struct that is at `place`. */
struct place member_at(struct tap *tap, struct place place, enum kernel_member member);
/* The struct that has such a member at `place`. */
struct place container_at(struct tap *tap, struct place place, enum kernel_member member);
/* What the pointer in such a member points to. */
struct place target_at(struct tap *tap, struct place place, enum kernel_member member);
/* Captures such a member, with its own type. */
const struct capture *tap_member_at(struct tap *tap, struct place place, enum kernel_member member);
/* Captures the text at a place. */
const struct capture *tap_text_at(struct tap *tap, struct place place);
