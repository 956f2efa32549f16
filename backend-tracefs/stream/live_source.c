#include "backend-tracefs/stream/live_source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "backend-tracefs/stream/ring_format.h"
#include "backend-tracefs/stream/ring_page.h"

enum {
	NANOSECONDS = 1000000000,
	LARGEST_STATS = 4096
};

struct page {
	struct page *next;
	uint64_t lost; /* records, just before it */
	uint8_t bytes[];
};

struct ring_source {
	struct live_source live;
	int folder; /* per_cpu/cpuN */
	struct page_layout layout;
	struct page *page;		 /* of the batch that is out */
	struct page *spool, **spool_end; /* pages that were read ahead, oldest first */
	size_t spool_size;
	struct record *records;
	uint64_t reported; /* of the losses in `stats` */
};

static uint64_t stat_value(const char *stats, const char *label)
{
	const char *line = strstr(stats, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

/* A page says that records were lost before it, but has no room to say how many. */
static uint64_t unreported_loss(struct live_source *live)
{
	struct ring_source *ring = CONTAINER_OF(live, struct ring_source, live);
	STRBUF(stats);

	if (strbuf_read_file(&stats, ring->folder, "stats", LARGEST_STATS) < 0)
		return 0;

	const char *text = strbuf_text(&stats);
	uint64_t before = ring->reported;

	ring->reported = stat_value(text, "\noverrun: ") + stat_value(text, "\ncommit overrun: ") +
			 stat_value(text, "\ndropped events: ");
	return ring->reported - before;
}

static struct page *new_page(const struct ring_source *ring)
{
	return xmalloc(sizeof(struct page) + ring->layout.page_size);
}

/* Its length, and the flags of loss. */
static uint32_t commit_of(const struct page *page)
{
	unsigned long commit;

	memcpy(&commit, page->bytes + TIMESTAMP_SIZE, sizeof(commit));
	return commit;
}

/* As read(). */
static ssize_t read_page(struct ring_source *ring, struct page *page)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(ring->live.fd, page->bytes, ring->layout.page_size));

	page->next = NULL;
	page->lost =
		got > 0 && (commit_of(page) & MISSED_EVENTS) ? unreported_loss(&ring->live) : 0;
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
			free(page);
			return;
		}
		*(ring->spool ? ring->spool_end : &ring->spool) = page;
		ring->spool_end = &page->next;
		ring->spool_size += page_size;
		/* To chase the writer would spend a page on every few records. */
		if ((commit_of(page) & ~(MISSED_EVENTS | MISSED_COUNT_STORED)) < page_size / 4)
			return;
	}
}

static ssize_t unspool(struct ring_source *ring)
{
	free(ring->page);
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
	close(ring->folder);
	while (ring->spool)
		unspool(ring);
	free(ring->page);
	free(ring->records);
	free(ring);
}

int ring_sources_open(const char *instance, unsigned buffer, live_source_list *sources,
		      struct diag *diag)
{
	for (int cpu = 0;; cpu++) {
		autofree char *path = xasprintf("%s/per_cpu/cpu%d", instance, cpu);
		int folder = open(path, O_PATH | O_CLOEXEC);

		if (folder < 0)
			return cpu && errno == ENOENT ? 0
						      : diag_errno(diag, "cannot open %s", path);

		struct ring_source *ring = xcalloc(1, sizeof(*ring));

		ring->folder = folder;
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
		if (ring->live.fd < 0)
			return diag_errno(diag, "cannot open %s/trace_pipe_raw", path);
	}
}

uint64_t live_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}
