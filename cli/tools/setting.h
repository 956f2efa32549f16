/* setting.h - what a tool is told of its run: whether it is live, and what can be known in it. */
#pragma once

#include "backend-tracefs/engine/backend.h"

/* Whether a replay is of `dtracefs incident`, which is of the whole machine though it had a target.
 */
bool is_replay_of_incident(const struct backend *backend);
/* For a request that the driver has filled in, and whose first source is left for this. */
void tool_setting_apply(struct compile_request *request, const struct backend *backend);
