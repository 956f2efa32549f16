/* host.h - what the VM asks of the system that is traced or replayed. */
#pragma once

#include "dcore/host/firing.h"

/* An integer or a string, as its type says. */
union scalar_or_text {
	int64_t integer;
	const char *text;
};

/* Unknown parts are NULL. The text lasts as long as the host. */
struct symbol_name {
	const char *module;
	const char *function;
	uint64_t offset; /* from the function's start; with none, the module's own address, or 0 */
};

struct host {
	/*
	 * Returns NULL and sets `value`, whose text lasts until the firing ends; or says why the
	 * fact is not known, which ends the clause as an error.
	 */
	const char *(*fact)(struct host *host, const struct firing *firing, enum fact fact,
			    int64_t index, union scalar_or_text *value);
	/* For a firing that `reads_live`. Returns how many bytes could be read. */
	size_t (*read_kernel)(struct host *host, uint64_t address, void *bytes, size_t size);
	/* `address_space` is 0 for the kernel, or a value of FACT_ADDRESS_SPACE. */
	struct symbol_name (*name_address)(struct host *host, uint64_t address_space,
					   uint64_t address);
	/* raise() and stop(). Returns NULL, or why not. */
	const char *(*send_signal)(struct host *host, const struct firing *firing, int signal);
	/* Called before an aggregation is read, to bring in the kernel's part of it. */
	void (*refresh)(struct host *host, const struct aggregation *aggregation);
	/* snapshot(). NULL in a replay. */
	void (*ask_for_snapshot)(struct host *host);
	/* For each fact: NULL, or why no firing has it. A time, CPU or thread is then a stand-in.
	 */
	const char *lacks[FACT_COUNT];
	const struct name_pool *names; /* where some facts' texts lie, or NULL */
};
