/* player.h - gives the VM again what a recorder saw it get. */
#pragma once

#include "backend-tracefs/engine/replay.h"

/* Takes over the driver of a recording that has additions, even if it fails. */
struct driver *player_wrap(struct driver *replay, struct recording *recording, struct diag *diag);
