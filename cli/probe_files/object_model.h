/* object_model.h - finds the machine that a build is for, as the header of one of its objects. */
#pragma once

#include <gelf.h>

#include "dcore/base/diag.h"

/* The program's objects say; or else $CC does, with $CFLAGS; or else it is this machine. */
int find_object_model(char *const *objects, size_t count, bool is_32_bits, GElf_Ehdr *model,
		      struct diag *diag);
