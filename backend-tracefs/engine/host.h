/* host.h - answers the VM's questions, from the firing, the models or the kernel. */
#pragma once

#include "backend-tracefs/engine/backend.h"

void host_init(struct backend *backend);
/* As model->require, for a fact that no model answers. */
int host_require(struct backend *backend, enum fact fact, struct diag *diag);
