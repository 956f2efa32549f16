#include "backend-tracefs/perf/ring.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	LONGEST_BATCH = 64,
	LARGEST_RECORD = 1 << 16,
	LARGEST_RING = 1 << 30,
	WAKE_FRACTION = 32,
	FLUSH_PERIOD = 200 * 1000, /* nanoseconds */
	LONGEST_FLUSH = 1000	   /* milliseconds */
};

struct ring_event {
	int fd;
	bool follows_thread, is_started;
};

struct perf_ring {
	struct live_source live;
	struct perf_ring_owner owner;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t tail;	      /* the end of the batch that is out */
	uint64_t reported;    /* of the records that were lost */
	bool was_full;	      /* or nearly, so that it may have lost some */
	bool may_hide_loss;   /* the same, since it was last empty */
	uint64_t closed_loss; /* of the events that have been closed */
	VEC(struct ring_event) events;
	struct record records[LONGEST_BATCH];
	struct perf_event_header *copy; /* of a record that goes round the end, or is misaligned */
};

static struct perf_ring *ring_of(struct record_source *source)
{
	return CONTAINER_OF(source, struct perf_ring, live.source);
}

struct perf_event_attr perf_ring_attributes(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(struct perf_event_attr),
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_LOST,
		.disabled = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
}

int perf_open(const struct perf_event_attr *attributes, pid_t thread, int cpu)
{
	struct perf_event_attr copy = *attributes;
	int fd = syscall(SYS_perf_event_open, &copy, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 || errno != EINVAL)
		return fd;
	/* Before Linux 6.0 a loss is told only by the next record that fits. */
	copy.read_format = 0;
	return syscall(SYS_perf_event_open, &copy, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_cpu_is_offline(int cpu)
{
	struct perf_event_attr attributes = perf_ring_attributes();
	autoclose int fd = perf_open(&attributes, -1, cpu);

	return fd < 0 && errno == ENODEV;
}

static void copy_from_tail(const struct perf_ring *ring, size_t size)
{
	size_t offset = ring->tail & (ring->size - 1), before_end = MIN(size, ring->size - offset);

	memcpy(mempcpy(ring->copy, ring->data + offset, before_end), ring->data, size - before_end);
}

/* A sample of the very top of a 32-bit stack can have any size, and so misalign all after it. */
static const struct perf_event_header *record_at_tail(struct perf_ring *ring)
{
	size_t offset = ring->tail & (ring->size - 1);

	if (offset % sizeof(uint64_t) == 0) {
		const struct perf_event_header *header = (const void *)(ring->data + offset);

		if (header->size <= ring->size - offset)
			return header;
	}
	copy_from_tail(ring, sizeof(*ring->copy));
	copy_from_tail(ring, ring->copy->size);
	return ring->copy;
}

static uint64_t time_of(const struct perf_event_header *header)
{
	const uint64_t *words = (const void *)header;

	return words[header->type == PERF_RECORD_SAMPLE ? 4 : header->size / sizeof(*words) - 2];
}

/* An interrupt can write its record between another's reading of the clock and its writing. */
static void insert_by_time(struct record *records, size_t count, struct record record)
{
	for (; count && records[count - 1].timestamp > record.timestamp; count--)
		records[count] = records[count - 1];
	records[count] = record;
}

static uint64_t note_loss(struct perf_ring *ring, uint64_t count)
{
	ring->reported += count;
	return ring->owner.lost(ring->owner.context, count);
}

static uint64_t loss_of(int fd)
{
	uint64_t counts[2];

	return read(fd, counts, sizeof(counts)) == sizeof(counts) ? counts[1] : 0;
}

/* The kernel's own count, which it keeps from Linux 6.0. */
static bool count_lost(const struct perf_ring *ring, uint64_t *total)
{
	uint64_t counts[2];

	if (read(ring->live.fd, counts, sizeof(counts)) != sizeof(counts))
		return false;
	*total = ring->closed_loss;
	vec_each(event, &ring->events)
		*total += loss_of(event->fd);
	return true;
}

/*
 * Only the next record tells of a loss, and this CPU may stay quiet while its threads go on
 * elsewhere. So the gap is marked now, and ended by a record with no data, since there is room
 * again.
 */
static enum source_status mark_hidden_loss(struct perf_ring *ring, struct record_batch *batch)
{
	bool may_have_lost = ring->may_hide_loss && ring->owner.holds_firings;
	uint64_t total;

	ring->may_hide_loss = false;
	if (!may_have_lost || (count_lost(ring, &total) && total <= ring->reported))
		return SOURCE_IDLE;
	ring->records[0] = (struct record){ .timestamp = live_clock() };
	*batch = (struct record_batch){ ring->records, 1, .follows_loss = true };
	return SOURCE_BATCH;
}

static enum source_status next_batch(struct record_source *source, struct record_batch *batch,
				     UNUSED struct diag *diag)
{
	struct perf_ring *ring = ring_of(source);

	if (!ring->control)
		return SOURCE_IDLE;

	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

	ring->may_hide_loss |= head - ring->control->data_tail + LARGEST_RECORD > ring->size;
	ring->was_full |= ring->may_hide_loss;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	if (ring->tail == head)
		return mark_hidden_loss(ring, batch);
	*batch = (struct record_batch){ .records = ring->records };
	while (ring->tail != head && batch->count < LONGEST_BATCH) {
		const struct perf_event_header *header = record_at_tail(ring);

		if (header->type == PERF_RECORD_LOST && batch->count)
			break;
		ring->tail += header->size;
		if (header->type == PERF_RECORD_LOST)
			batch->lost += note_loss(ring, ((const uint64_t *)header)[2]);
		else
			insert_by_time(ring->records, batch->count++,
				       (struct record){ time_of(header), (const uint8_t *)header,
							header->size });
		if (header == ring->copy)
			break;
	}
	batch->follows_loss = batch->lost;
	return SOURCE_BATCH;
}

static void consume(struct record_source *source, const struct record *records, size_t count)
{
	const struct perf_ring_owner *owner = &ring_of(source)->owner;

	for (size_t i = 0; i < count; i++)
		if (records[i].data)
			owner->hear(owner->context, source->cpu, (const void *)records[i].data,
				    records[i].timestamp);
}

/* Skips the records that there are now, and adds up the losses among them. */
static uint64_t skip_records(struct perf_ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE), lost = 0;
	struct record_batch batch;

	while (ring->tail < head && next_batch(&ring->live.source, &batch, NULL) == SOURCE_BATCH)
		lost += batch.lost;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	return lost;
}

/* Where only the next record tells of a loss, a clock on that CPU is made to write one. */
static uint64_t flush_loss(struct perf_ring *ring)
{
	struct perf_event_attr attributes = perf_ring_attributes();
	uint64_t lost = skip_records(ring);

	attributes.config = PERF_COUNT_SW_CPU_CLOCK;
	attributes.sample_period = FLUSH_PERIOD;
	attributes.disabled = false;

	autoclose int clock = perf_open(&attributes, -1, ring->live.source.cpu);

	if (clock < 0 || ioctl(clock, PERF_EVENT_IOC_SET_OUTPUT, ring->live.fd) < 0)
		return lost;
	for (int waited = 0;
	     waited < LONGEST_FLUSH &&
	     __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->tail;
	     waited++)
		poll(NULL, 0, 1);
	return lost + skip_records(ring);
}

/* For the end of a run. */
static uint64_t unreported_loss(struct live_source *live)
{
	struct perf_ring *ring = ring_of(&live->source);
	uint64_t total;

	if (!count_lost(ring, &total))
		return ring->was_full ? flush_loss(ring) : 0;
	return total > ring->reported ? note_loss(ring, total - ring->reported) : 0;
}

static void close_ring(struct live_source *live)
{
	struct perf_ring *ring = ring_of(&live->source);

	vec_each(event, &ring->events)
		close(event->fd);
	vec_free(&ring->events);
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->size);
	close_variable(&live->fd);
	free(ring->copy);
	free(ring);
}

size_t perf_ring_size(size_t least)
{
	size_t size = MAX(getpagesize(), 2 * LARGEST_RECORD);

	while (size < MIN(least, LARGEST_RING))
		size *= 2;
	return size;
}

struct perf_ring *perf_ring_create(int cpu, struct perf_ring_owner owner, live_source_list *sources)
{
	struct perf_ring *ring = xcalloc(1, sizeof(*ring));

	ring->live = (struct live_source){ { next_batch, .cpu = cpu, .consume = consume },
					   -1,
					   unreported_loss,
					   .close = close_ring };
	ring->owner = owner;
	vec_push(sources, &ring->live);
	return ring;
}

int perf_ring_map(struct perf_ring *ring, size_t size, bool is_urgent)
{
	struct perf_event_attr attributes = perf_ring_attributes();
	size_t page = getpagesize();

	attributes.watermark = true;
	attributes.wakeup_watermark = is_urgent ? 1 : size / WAKE_FRACTION;
	/* An event of this thread's, unlike one of the CPU's, outlasts the CPU's going offline. */
	ring->live.fd = perf_open(&attributes, 0, ring->live.source.cpu);
	if (ring->live.fd < 0)
		return -1;

	uint8_t *memory =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->live.fd, 0);

	if (memory == MAP_FAILED)
		return -1;
	ring->control = (void *)memory;
	ring->data = memory + page;
	ring->size = size;
	ring->copy = xmalloc(LARGEST_RECORD);
	return 0;
}

bool perf_ring_is_mapped(const struct perf_ring *ring)
{
	return ring->control;
}

int perf_ring_adopt(struct perf_ring *ring, int fd, bool follows_thread)
{
	vec_push(&ring->events, (struct ring_event){ fd, .follows_thread = follows_thread });
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->live.fd);
}

void perf_ring_close_cpu_events(struct perf_ring *ring)
{
	size_t kept = 0;

	vec_each(event, &ring->events) {
		if (event->follows_thread) {
			ring->events.items[kept++] = *event;
		} else {
			ring->closed_loss += loss_of(event->fd);
			close(event->fd);
		}
	}
	ring->events.count = kept;
}

int perf_ring_start(struct perf_ring *ring)
{
	uint64_t counts[2];

	vec_each(event, &ring->events) {
		if (event->is_started)
			continue;
		event->is_started = true;
		if (ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return -1;
		/* A pinned event that found no counter reads as an empty file. */
		if (read(event->fd, counts, sizeof(counts)) == 0) {
			errno = EBUSY;
			return -1;
		}
	}
	return 0;
}
