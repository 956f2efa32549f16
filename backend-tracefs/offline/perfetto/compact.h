/*
 * compact.h - Perfetto's compact form of sched_switch and sched_waking: a packed list for each
 * field. It leaves out the thread that was running, which the reader must keep track of.
 */
#pragma once

#include "backend-tracefs/offline/perfetto/protobuf.h"
#include "dcore/base/vec.h"

/* Of the thread that is switched to, or woken. */
struct compact_record {
	uint64_t time;
	int32_t pid, prio;
	struct span comm;
	int64_t detail; /* prev_state, or target_cpu */
	uint8_t flags;	/* common_flags of a waking, if the trace has them */
};

struct compact_list {
	bool has_record;
	struct compact_record record;
	struct cursor times, pids, prios, comms, details, flags;
};

struct compact {
	struct compact_list switches, wakings;
	VEC(struct span) names;
	bool is_damaged;
};

/* Each list then has its first record, if any. */
void compact_open(struct compact *compact, struct span message);
void compact_advance(struct compact *compact, struct compact_list *list);
void compact_free(struct compact *compact);
