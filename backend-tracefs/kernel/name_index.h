/*
 * name_index.h - finds numbered things by name, among the hundred thousand that a kernel has.
 *
 * It keeps no names, so that adding one costs no allocation. It gives the numbers that may have a
 * name, in the order of their adding, and the caller compares.
 */
#pragma once

#include <stdint.h>

#include "dcore/base/vec.h"

struct name_link {
	uint32_t number;
	uint32_t next; /* one more than its place among the links, or 0 */
};

/* A zeroed one is empty and ready. */
struct name_index {
	struct name_chain *chains;
	VEC(struct name_link) links;
};

void name_index_add(struct name_index *index, const char *name, size_t length, uint32_t number);
/* Both return NULL after the last. */
const struct name_link *name_index_first(const struct name_index *index, const char *name,
					 size_t length);
const struct name_link *name_index_next(const struct name_index *index,
					const struct name_link *link);
void name_index_free(struct name_index *index);

#define name_index_each(link, index, name, length)                                           \
	for (const struct name_link *(link) = name_index_first(index, name, length); (link); \
	     (link) = name_index_next(index, link))
