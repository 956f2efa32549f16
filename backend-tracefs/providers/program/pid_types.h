/* pid_types.h - the typed args[] of a pid probe. They have slots of their own, after arg9. */
#pragma once

#include "backend-tracefs/providers/program/pid_sites.h"

/* The provider's hook. */
const struct signature *pid_signature(struct provider *provider, const struct probe *probe,
				      struct diag *diag);
/* Adds the sources of those slots, if the signature has been asked for. */
void pid_types_bind(const struct pid_probe *probe, struct binding *binding);
