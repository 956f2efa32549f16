#include "backend-tracefs/kernel/name_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
	CHAINS = 4096
};

/* As in name_link's `next`. */
struct name_chain {
	uint32_t first, last;
};

static struct name_chain *chain_of(const struct name_index *index, const char *name, size_t length)
{
	return &index->chains[XXH3_64bits(name, length) % CHAINS];
}

static struct name_link *link_at(const struct name_index *index, uint32_t place)
{
	return place ? &index->links.items[place - 1] : NULL;
}

void name_index_add(struct name_index *index, const char *name, size_t length, uint32_t number)
{
	if (!index->chains)
		index->chains = xcalloc(CHAINS, sizeof(*index->chains));
	vec_push(&index->links, (struct name_link){ .number = number });

	struct name_chain *chain = chain_of(index, name, length);
	struct name_link *last = link_at(index, chain->last);

	chain->last = index->links.count;
	*(last ? &last->next : &chain->first) = chain->last;
}

const struct name_link *name_index_first(const struct name_index *index, const char *name,
					 size_t length)
{
	return index->chains ? link_at(index, chain_of(index, name, length)->first) : NULL;
}

const struct name_link *name_index_next(const struct name_index *index,
					const struct name_link *link)
{
	return link_at(index, link->next);
}

void name_index_free(struct name_index *index)
{
	free(index->chains);
	vec_free(&index->links);
	index->chains = NULL;
}
