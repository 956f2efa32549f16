/* page_tee.c - the kernel hands over nearly empty pages, so the records are packed anew. */
#include "backend-tracefs/record/page_tee.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/stream/byte_order.h"
#include "backend-tracefs/stream/ring_format.h"

enum {
	LONGEST_SMALL = RING_LONGEST_SMALL * WORD,
	HEADER_SIZE = TIMESTAMP_SIZE + sizeof(long),
	MOST_OVERHEAD = 4 * WORD, /* of a record, with a long pause before it */
	CHUNK_PAGES = 16,
};

static char *last_page(const struct page_tee *tee)
{
	return tee->pages.bytes + tee->pages.length - tee->page_size;
}

static size_t room(const struct page_tee *tee)
{
	return tee->page_size - HEADER_SIZE - sizeof(long);
}

static void end_page(struct page_tee *tee)
{
	char *page = last_page(tee);
	unsigned long commit = tee->used | (tee->lost ? MISSED_EVENTS | MISSED_COUNT_STORED : 0),
		      lost = tee->lost;

	memcpy(page + TIMESTAMP_SIZE, &commit, sizeof(commit));
	memcpy(page + HEADER_SIZE + tee->used, &lost, sizeof(lost));
	tee->used = tee->lost = 0;
}

static void write_pages(struct page_tee *tee)
{
	if (tee->used)
		end_page(tee);
	if (tee->pages.length)
		block_writer_add(tee->sink->blocks, ADDITION_PAGES + tee->stream, tee->pages.bytes,
				 tee->pages.length);
	strbuf_truncate(&tee->pages, 0);
	tee->sink->held -= tee->held;
	tee->held = 0;
}

static void begin_page(struct page_tee *tee, uint64_t time)
{
	if (tee->pages.length == CHUNK_PAGES * tee->page_size)
		write_pages(tee);
	strbuf_repeat(&tee->pages, 0, tee->page_size);
	memcpy(last_page(tee), &time, sizeof(time));
	tee->time = time;
}

static void put_word(struct page_tee *tee, uint32_t word)
{
	memcpy(last_page(tee) + HEADER_SIZE + tee->used, &word, WORD);
	tee->used += WORD;
}

static void put_header(struct page_tee *tee, uint32_t kind, uint32_t delta)
{
	put_word(tee, HOST_IS_BIG_ENDIAN ? kind << DELTA_BITS | delta : delta << KIND_BITS | kind);
}

static void note_loss(struct page_tee *tee, uint64_t count)
{
	if (tee->used)
		end_page(tee);
	tee->lost += count;
}

static void add_record(struct page_tee *tee, const struct record *record)
{
	size_t size = roundup(record->size, WORD);

	if (2 * WORD + size > room(tee)) {
		note_loss(tee, 1);
		return;
	}
	if (tee->used &&
	    (record->timestamp < tee->time || tee->used + MOST_OVERHEAD + size > room(tee)))
		end_page(tee);
	if (!tee->used)
		begin_page(tee, record->timestamp);

	uint64_t delta = record->timestamp - tee->time;

	if (delta >> DELTA_BITS) {
		put_header(tee, RING_TIME_EXTEND, delta % (1U << DELTA_BITS));
		put_word(tee, delta >> DELTA_BITS);
		delta = 0;
	}
	put_header(tee, size <= LONGEST_SMALL ? size / WORD : RING_LARGE, delta);
	if (!size || size > LONGEST_SMALL)
		put_word(tee, WORD + size);
	memcpy(last_page(tee) + HEADER_SIZE + tee->used, record->data, record->size);
	tee->used += size;
	tee->held += WORD + size;
	tee->sink->held += WORD + size;
	tee->time = record->timestamp;
}

static void add_records(struct page_tee *tee, uint64_t time)
{
	while (tee->next != tee->end && tee->next->timestamp <= time)
		add_record(tee, tee->next++);
}

void page_tee_flush(struct page_tee *tee, uint64_t time)
{
	add_records(tee, time);
	write_pages(tee);
}

static enum source_status next(struct record_source *source, struct record_batch *batch,
			       struct diag *diag)
{
	struct page_tee *tee = CONTAINER_OF(source, struct page_tee, source);

	if (tee->next != tee->end) {
		add_records(tee, UINT64_MAX);
		tee->sink->between_batches(tee->sink, tee->time);
	}

	enum source_status status = tee->inner->next(tee->inner, batch, diag);

	if (status != SOURCE_BATCH)
		return status;
	if (batch->follows_loss)
		note_loss(tee, batch->lost);
	if (batch->count) {
		tee->next = batch->records;
		tee->end = batch->records + batch->count;
	}
	return status;
}

void page_tee_init(struct page_tee *tee, struct record_source *inner, struct page_sink *sink,
		   size_t stream)
{
	*tee = (struct page_tee){ *inner, inner, sink, stream, .page_size = getpagesize() };
	tee->source.next = next;
}

void page_tee_free(struct page_tee *tee)
{
	strbuf_free(&tee->pages);
}
