/* symbol_log.h - which names a recording has been given, and whether it needs all the kernel's. */
#pragma once

#include "backend-tracefs/kernel/system.h"
#include "dcore/base/table.h"
#include "dcore/host/host.h"

struct symbol_log {
	struct system *system;
	struct table names;
	uint64_t chunk; /* the caller's to set */
	bool needs_kallsyms, has_sought_text;
	uint64_t text; /* where the kernel's begins, or 0 */
};

void symbol_log_init(struct symbol_log *log, struct system *system);
void symbol_log_free(struct symbol_log *log);
/* Whether it was given in this chunk. The log is bounded, so it forgets now and then. */
bool symbol_log_has(const struct symbol_log *log, uint64_t space, uint64_t address);
/* Returns whether the recording must be told. `is_ahead` is for an address in a firing. */
bool symbol_log_note(struct symbol_log *log, uint64_t space, uint64_t address,
		     struct symbol_name name, bool is_ahead);
/* For a value that another script might ask the name of. Returns whether it may have one. */
bool symbol_log_see(struct symbol_log *log, uint64_t value);
/* As /proc/kallsyms, or nothing if no address in the recording could be in it. */
void symbol_log_list(const struct symbol_log *log, struct strbuf *out);
