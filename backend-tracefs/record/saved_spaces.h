/* saved_spaces.h - --sysroot: names and unwinds a recording's user stacks from this machine's
 * files. */
#pragma once

#include "backend-tracefs/record/entry.h"
#include "backend-tracefs/record/saved_host.h"
#include "dcore/output/printer.h"

struct saved_spaces;

/* It adds to the host's names. */
struct saved_spaces *saved_spaces_create(const char *folder, struct saved_host *host,
					 struct diag *diag);
/* Takes NULL. */
void saved_spaces_free(struct saved_spaces *spaces);

/* Takes the rest of an entry of a file, a mapping or a stack. */
void saved_spaces_take(struct saved_spaces *spaces, enum entry_kind kind, struct cursor *cursor);
/* Names the address anew, if a file allows. If none does, the printer is told why, once a file. */
void saved_spaces_name(struct saved_spaces *spaces, uint64_t id, uint64_t address,
		       struct printer *printer);
/* For each firing, with NULL if it is not to run: follows the stack that came before it. */
void saved_spaces_unwind(struct saved_spaces *spaces, struct saved_firing *firing,
			 struct printer *printer);
