/* captured_facts.h - the facts that another tool's capture lacks, or gives in a way of its own. */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "backend-tracefs/offline/input/recording.h"

/* The value of FACT_ADDRESS_SPACE for the addresses of a recording's user_symbols. */
enum {
	LISTED_ADDRESS_SPACE = INT32_MAX
};

void captured_facts_add(struct backend *backend, const struct recording *recording);
struct symbol_name listed_symbol_at(const struct recording *recording, uint64_t address);
