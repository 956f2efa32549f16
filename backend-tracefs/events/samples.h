/*
 * samples.h - how another profiler's samples and stacks lie in a capture's records.
 *
 * Each counter that was sampled is an event of SAMPLE_SYSTEM, which may have the fields kernel_ip,
 * user_ip and period. Any event may carry its own stacks.
 */
#pragma once

#include "backend-tracefs/events/event_format.h"

#define SAMPLE_SYSTEM "perf"
/* Not listed. Its fields, pid (or 0) and comm (or ""), hold for its thread's next records. */
#define THREAD_EVENT "__thread"

#define CALLCHAIN_FIELD "common_callchain"

enum {
	CALLCHAIN_OFFSET = 8
};

/* The frames have 64 bits, and are aligned. The process's follow the kernel's. */
struct callchain {
	uint32_t offset; /* in the record */
	uint16_t kernel_depth, user_depth;
};

static inline bool event_has_callchain(const struct event_format *event)
{
	return event && strstr(event->text, " " CALLCHAIN_FIELD ";");
}
