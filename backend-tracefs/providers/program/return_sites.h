/*
 * return_sites.h - the instructions to which a function's calls return.
 *
 * They follow the calls that name the function, or name one that jumps to it. Calls through
 * pointers could reach anything, so they are taken only from a file that has few.
 */
#pragma once

#include "backend-tracefs/providers/program/linkage.h"

struct return_site {
	const struct module *module;
	uint64_t address;
	/* The call, and the jumps that come here without it. At each, the call is not under way. */
	VEC(uint64_t) approaches;
};

typedef VEC(const struct return_site *) return_site_list;

struct return_sites {
	struct linkage *linkage;
	struct table by_call;	/* one that cannot be probed has no approaches */
	struct table functions; /* that have been decoded, by object and range */
};

void return_sites_init(struct return_sites *sites, struct linkage *linkage);
void return_sites_free(struct return_sites *sites);
/* Appends those that can be probed, the surest first, while there is room in the run. */
void return_sites_find(struct return_sites *sites, struct linked_address function,
		       return_site_list *found);
