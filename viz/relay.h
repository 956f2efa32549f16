/* relay.h - a printer that passes everything on to another, as the base of one that does more. */
#pragma once

#include "dcore/output/printer.h"

struct relay {
	struct printer printer;
	struct printer *next; /* owned */
};

/* Its `free` frees the relay too, which must be the start of a heap block. */
struct relay relay_to(struct printer *next);
