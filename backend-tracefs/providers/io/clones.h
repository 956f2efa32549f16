/*
 * clones.h - finds the I/O that a device-mapper volume passes on with no event to say so.
 *
 * Before Linux 5.18, a target that submits I/O later, as dm-crypt and dm-delay do, causes no
 * block_bio_remap. Such a bio is known by the function that it will call when it ends.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

struct clones;

/* NULL if the kernel has no such volumes, or cannot show their bios. It lasts as long as the plan.
 */
struct clones *clones_plan(struct plan *plan);
/* Whether the bio that is being queued at this hit is one. Takes NULL. */
bool clones_claim(struct clones *clones, const struct hit *hit);
