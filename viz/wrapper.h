/* wrapper.h - a printer that passes everything on to another, as the base of one that does more. */
#pragma once

#include "dcore/output/printer.h"

struct wrapper {
	struct printer printer;
	struct printer *next; /* owned */
};

/* Its `free` frees the wrapper too, which must be the start of a heap block. */
struct wrapper wrapper_around(struct printer *next);
