/* object.h - -G: an empty object file, for build recipes that expect one. */
#pragma once

#include <gelf.h>

#include "dcore/base/diag.h"

/* It is for the model's machine, and linking it takes none of a program's protections away. */
int write_probe_object(const char *path, const GElf_Ehdr *model, struct diag *diag);
