/* object.h - -G: an empty object file, for build recipes that expect one. */
#pragma once

#include "dcore/base/diag.h"

/* It is for the same machine as the program's objects, or with none, as dtracefs. */
int write_probe_object(const char *path, char *const *objects, size_t count, struct diag *diag);
