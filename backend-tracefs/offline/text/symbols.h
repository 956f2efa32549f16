/*
 * symbols.h - placeholder addresses for the functions that text gives only by name.
 *
 * They are small numbers that no kernel address can be mistaken for, and come with a kallsyms that
 * turns them back into the names.
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"
#include "dcore/base/strbuf.h"
#include "dcore/base/table.h"

struct text_symbols {
	struct table addresses; /* of uint64_t, by name and module */
	struct strbuf kallsyms, line;
	struct strbuf last_text;
	uint64_t last_address;
};

/* For "name+0x1c/0x90 [module]", of which the name will do, or for an address. */
uint64_t text_symbols_address(struct text_symbols *symbols, struct span text);
/* The module is empty for the kernel itself. */
uint64_t text_symbols_place(struct text_symbols *symbols, struct span name, struct span module,
			    uint64_t offset);
/* Ends the kallsyms so that a real address does not fall in its last function. */
void text_symbols_finish(struct text_symbols *symbols);
void text_symbols_free(struct text_symbols *symbols);
