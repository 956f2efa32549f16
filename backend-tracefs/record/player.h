/* player.h - gives the VM again what a recorder saw it get. */
#pragma once

#include "backend-tracefs/engine/replay.h"

/* Takes over the driver of a recording that has additions, even if it fails. `sysroot` may be NULL.
 */
struct driver *player_wrap(struct driver *replay, struct recording *recording, const char *sysroot,
			   struct diag *diag);
