/* temporary_file.h - a file in $TMPDIR that has no name, so no other user can plant or open it. */
#pragma once

#include <stdint.h>

#include "dcore/base/diag.h"

/* Returns its descriptor. */
int open_temporary_file(struct diag *diag);
int write_temporary_file(int fd, const void *bytes, size_t size, uint64_t offset,
			 struct diag *diag);
