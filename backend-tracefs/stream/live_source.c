#include "backend-tracefs/stream/live_source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "backend-tracefs/stream/ring_format.h"
#include "backend-tracefs/stream/ring_page.h"

enum {
	NANOSECONDS = 1000000000,
	LARGEST_STATS = 512,
	MOST_SPARE_BYTES = 4 << 20,
	SMALLEST_RECORD = 12 /* its header and the common fields */
};

struct page {
	struct page *next;
	uint64_t lost; /* records, just before it */
	uint8_t bytes[];
};

struct ring_source {
	struct live_source live;
	int stats;
	uint64_t surely_unread; /* records */
	struct page_layout layout;
	struct page *page;		 /* of the batch that is out */
	struct page *spool, **spool_end; /* pages that were read ahead, oldest first */
	size_t spool_size;
	VEC(struct page *) spares;
	struct record *records;
	uint64_t reported; /* of the losses in `stats` */
};

struct ring_stats {
	uint64_t unread;
	uint64_t taken; /* read, or overwritten */
	uint64_t lost;
};

static uint64_t stat_value(const char *stats, const char *label)
{
	const char *line = strstr(stats, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static bool read_stats(const struct ring_source *ring, struct ring_stats *stats)
{
	char text[LARGEST_STATS] = "";

	if (pread(ring->stats, text, sizeof(text) - 1, 0) < 0)
		return false;

	uint64_t overrun = stat_value(text, "\noverrun: ");

	*stats = (struct ring_stats){
		.unread = stat_value(text, "entries: "),
		.taken = overrun + stat_value(text, "\nread events: "),
		.lost = overrun + stat_value(text, "\ncommit overrun: ") +
			stat_value(text, "\ndropped events: "),
	};
	return true;
}

/* A page says that records were lost before it, but has no room to say how many. */
static uint64_t newly_lost(struct ring_source *ring)
{
	uint64_t before = ring->reported;
	struct ring_stats stats;

	if (read_stats(ring, &stats))
		ring->reported = stats.lost;
	return ring->reported - before;
}

/*
 * A read of an empty buffer is a risk. If the reader is stalled in it, as a virtual CPU can be,
 * while the writer fills the page, the kernel passes over the rest of that page without a word.
 */
static bool seems_empty(struct ring_source *ring)
{
	struct ring_stats stats;

	if (!ring->surely_unread)
		ring->surely_unread = read_stats(ring, &stats) ? stats.unread : 1;
	return !ring->surely_unread;
}

/*
 * A record is counted a moment before it can be read, so the writer too would have to stall just
 * then. What was passed over stays unread for ever, even once the buffer is empty.
 */
static uint64_t passed_over(struct ring_source *ring)
{
	autofree void *page = xmalloc(ring->layout.page_size);
	struct ring_stats before, after;

	if (!read_stats(ring, &before) || !before.unread)
		return 0;
	for (uint64_t pages = 0; read(ring->live.fd, page, ring->layout.page_size) > 0; pages++)
		if (pages == before.unread)
			return 0;
	if (errno != EAGAIN || !read_stats(ring, &after))
		return 0;
	return before.unread - MIN(before.unread, after.taken - before.taken);
}

static uint64_t unreported_loss(struct live_source *live)
{
	struct ring_source *ring = CONTAINER_OF(live, struct ring_source, live);
	uint64_t lost = newly_lost(ring);

	return lost + passed_over(ring);
}

static struct page *new_page(struct ring_source *ring)
{
	return ring->spares.count ? ring->spares.items[--ring->spares.count]
				  : xmalloc(sizeof(struct page) + ring->layout.page_size);
}

/* What is freed goes back to the kernel, and a page fault costs more than a page's read. */
static void release_page(struct ring_source *ring, struct page *page)
{
	if (ring->spares.count * ring->layout.page_size < MOST_SPARE_BYTES)
		vec_push(&ring->spares, page);
	else
		free(page);
}

/* Its length, and the flags of loss. */
static uint32_t commit_of(const struct page *page)
{
	unsigned long commit;

	memcpy(&commit, page->bytes + TIMESTAMP_SIZE, sizeof(commit));
	return commit;
}

static uint32_t length_of(const struct page *page)
{
	return commit_of(page) & ~(MISSED_EVENTS | MISSED_COUNT_STORED);
}

/* As read(). */
static ssize_t read_page(struct ring_source *ring, struct page *page)
{
	if (seems_empty(ring))
		return 0;

	ssize_t got = TEMP_FAILURE_RETRY(read(ring->live.fd, page->bytes, ring->layout.page_size));
	uint64_t most_taken = got > 0 ? length_of(page) / SMALLEST_RECORD + 1 : UINT64_MAX;

	ring->surely_unread -= MIN(ring->surely_unread, most_taken);
	page->next = NULL;
	page->lost = got > 0 && (commit_of(page) & MISSED_EVENTS) ? newly_lost(ring) : 0;
	return got;
}

/* An error is left for next_page() to meet. */
static void spool(struct live_source *live, size_t limit)
{
	struct ring_source *ring = CONTAINER_OF(live, struct ring_source, live);
	size_t page_size = ring->layout.page_size;

	while (ring->spool_size + page_size <= limit) {
		struct page *page = new_page(ring);

		if (read_page(ring, page) <= 0) {
			release_page(ring, page);
			return;
		}
		*(ring->spool ? ring->spool_end : &ring->spool) = page;
		ring->spool_end = &page->next;
		ring->spool_size += page_size;
		/* To chase the writer would spend a page on every few records. */
		if (length_of(page) < page_size / 4)
			return;
	}
}

static ssize_t unspool(struct ring_source *ring)
{
	release_page(ring, ring->page);
	ring->page = ring->spool;
	ring->spool = ring->page->next;
	ring->spool_size -= ring->layout.page_size;
	return ring->layout.page_size;
}

static enum source_status next_page(struct record_source *source, struct record_batch *batch,
				    struct diag *diag)
{
	struct ring_source *ring = CONTAINER_OF(source, struct ring_source, live.source);
	ssize_t got = ring->spool ? unspool(ring) : read_page(ring, ring->page);

	/* A CPU that has never been online has no buffer yet. */
	if (got == 0 || (got < 0 && (errno == EAGAIN || errno == ENODEV)))
		return SOURCE_IDLE;
	if (got < 0) {
		diag_errno(diag, "cannot read the trace buffer of CPU %d", source->cpu);
		return SOURCE_FAILED;
	}
	if (!ring_page_decode(&ring->layout, ring->page->bytes, ring->records, batch)) {
		diag_fail(diag, "the trace buffer of CPU %d gave a page that makes no sense",
			  source->cpu);
		return SOURCE_FAILED;
	}
	batch->lost = ring->page->lost;
	return SOURCE_BATCH;
}

static void close_ring(struct live_source *live)
{
	struct ring_source *ring = CONTAINER_OF(live, struct ring_source, live);

	close(live->fd);
	close(ring->stats);
	while (ring->spool)
		unspool(ring);
	vec_each(spare, &ring->spares)
		free(*spare);
	vec_free(&ring->spares);
	free(ring->page);
	free(ring->records);
	free(ring);
}

int ring_sources_open(const char *instance, unsigned buffer, live_source_list *sources,
		      struct diag *diag)
{
	for (int cpu = 0;; cpu++) {
		autofree char *path = xasprintf("%s/per_cpu/cpu%d", instance, cpu);
		autoclose int folder = open(path, O_PATH | O_CLOEXEC);

		if (folder < 0)
			return cpu && errno == ENOENT ? 0
						      : diag_errno(diag, "cannot open %s", path);

		struct ring_source *ring = xcalloc(1, sizeof(*ring));

		ring->stats = openat(folder, "stats", O_RDONLY | O_CLOEXEC);
		ring->layout = (struct page_layout){ getpagesize(), .commit_size = sizeof(long) };
		ring->page = new_page(ring);
		ring->records = xcalloc(ring_page_capacity(&ring->layout), sizeof(*ring->records));
		ring->live = (struct live_source){
			.source = { .next = next_page, .cpu = cpu, .buffer = buffer },
			.fd = openat(folder, "trace_pipe_raw", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
			.unreported_loss = unreported_loss,
			.close = close_ring,
			.spool = spool,
		};
		vec_push(sources, &ring->live);
		if (ring->live.fd < 0 || ring->stats < 0)
			return diag_errno(diag, "cannot open the files of %s", path);
	}
}

uint64_t live_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}
