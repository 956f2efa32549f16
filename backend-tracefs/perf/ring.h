/* ring.h - one CPU's perf buffer, as a record source. Any event on that CPU can write to it. */
#pragma once

#include <linux/perf_event.h>

#include "backend-tracefs/stream/live_source.h"

struct perf_ring_owner {
	/* Each record is a whole perf record, from its header on. */
	void (*hear)(void *context, int cpu, const struct perf_event_header *record, uint64_t time);
	/* The buffer was full. Returns how many drops that makes. */
	uint64_t (*lost)(void *context, uint64_t count);
	void *context;
	bool holds_firings;
};

struct perf_ring;

/* What every event's samples and other records begin and end with, and their clock. */
struct perf_event_attr perf_ring_attributes(void);
/* Returns a descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attributes, pid_t thread, int cpu);
bool perf_cpu_is_offline(int cpu);

/* The smallest that a ring can be and hold so many bytes. */
size_t perf_ring_size(size_t least);
/* The ring is one of `sources` from now on. It takes no memory and no events until it is mapped. */
struct perf_ring *perf_ring_create(int cpu, struct perf_ring_owner owner,
				   live_source_list *sources);
/* An urgent one can be polled for a single record. Fails with errno. */
int perf_ring_map(struct perf_ring *ring, size_t size, bool is_urgent);
bool perf_ring_is_mapped(const struct perf_ring *ring);
/* Sends an event's records to the ring, which takes over the descriptor even if this fails. */
int perf_ring_adopt(struct perf_ring *ring, int fd, bool follows_thread);
/* Closes the events that ended when the CPU went offline: those that follow no thread. */
void perf_ring_close_cpu_events(struct perf_ring *ring);
/* Starts the ring's new events. Fails with EBUSY if the processor has no counter left for one. */
int perf_ring_start(struct perf_ring *ring);
