#include "backend-tracefs/capture/text_share.h"

#include <sys/param.h>

#include "backend-tracefs/capture/memory.h"

enum {
	/* The default strsize. With less, ordinary strings would be lost. */
	SMALLEST_SHARE = 256,
	READ_OVERHEAD = 32, /* its address and its witnesses */
	TAP_OVERHEAD = 64,
};

typedef VEC(const struct memory_read *) read_list;

static bool is_same_origin(const struct origin *a, const struct origin *b)
{
	if (a->kind != b->kind || a->offset != b->offset)
		return false;
	return a->kind == ORIGIN_READ ? is_same_origin(&a->read->address, &b->read->address)
				      : a->slot == b->slot;
}

/* Clauses that read the same bytes share one copy. */
static void add_read(read_list *reads, const struct memory_read *read)
{
	vec_each(known, reads)
		if ((*known)->size == read->size &&
		    is_same_origin(&(*known)->address, &read->address))
			return;
	vec_push(reads, read);
}

static size_t bytes_needed(const read_list *reads, uint32_t share)
{
	size_t total = TAP_OVERHEAD;

	vec_each(read, reads)
		total +=
			READ_OVERHEAD + MIN((*read)->size, (*read)->is_text ? share : LARGEST_READ);
	return total;
}

static bool is_of_user(const struct tap *tap, const struct memory_read *read)
{
	return read->space == SPACE_USER || (tap->site.kind == SITE_PROGRAM &&
					     origin_start(&read->address)->kind == ORIGIN_ARGUMENT);
}

uint32_t text_share(const struct tap *tap, const struct enabled_probe *probe)
{
	read_list reads = { 0 };
	uint32_t share = LARGEST_READ;

	vec_each(enabling, &probe->enablings)
		vec_each(read, &plan_needs(tap->plan, enabling->clause)->reads)
			if (is_of_user(tap, *read))
				add_read(&reads, *read);
	while (share > SMALLEST_SHARE && bytes_needed(&reads, share) > tap_bytes_left(tap))
		share -= SMALLEST_SHARE;
	vec_free(&reads);
	return share;
}
