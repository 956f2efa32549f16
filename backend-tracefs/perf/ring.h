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

/*
 * The ring is one of `sources` from now on. An urgent one can be polled for a single record. NULL
 * with errno set, to ENODEV for an offline CPU.
 */
struct perf_ring *perf_ring_open(int cpu, size_t least_size, bool is_urgent,
				 struct perf_ring_owner owner, live_source_list *sources);
/* Sends an event's records to the ring, which takes over the descriptor even if this fails. */
int perf_ring_adopt(struct perf_ring *ring, int fd);
/* Starts the ring's events. Fails with EBUSY if the processor has no counter left for one. */
int perf_ring_start(struct perf_ring *ring);
