/* info.h - `dtracefs info`: what a file holds, and which tools and providers it can answer. */
#pragma once

#include "dcore/base/diag.h"

/* `arch` may be NULL. Damage is an error, after all that is whole has been described. */
int info(const char *path, const char *arch, struct diag *diag);
