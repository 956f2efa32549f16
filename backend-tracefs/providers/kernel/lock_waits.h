/*
 * lock_waits.h - follows each wait for a kernel lock from its start to its end.
 *
 * The two come from the lock:contention events, or from the entry and the return of the lock's slow
 * path. A wait for a mutex can turn from spinning to sleeping and back; each kind of time is added
 * up.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* The flags of lock:contention_begin. */
enum lock_flag {
	SPINS = 1 << 0,
	READS = 1 << 1,
	WRITES = 1 << 2,
	REAL_TIME = 1 << 3,
	PER_CPU = 1 << 4,
	MUTEX = 1 << 5,
};

struct lock_wait {
	uint64_t lock, since;
	uint32_t flags;
	uint64_t gap_count; /* the run's, when it began */
	bool has_phase[2];  /* by whether it spun */
	uint64_t time[2];
};

/* A zeroed one is ready to be planned. */
struct lock_waits {
	struct table *by_waiter;
	/* Of the hit that is being heard; zeroed unless the lock was taken. */
	struct lock_wait ended;
	bool follows[FUNCTION_COUNT]; /* NO_FUNCTION stands for the events */
};

#define CONTENTION_END TRACEPOINT("lock", "contention_end")

/*
 * Follows the waits that end at a site: CONTENTION_END, or the return of a slow path. A listener
 * that is added there later finds `ended` set.
 */
int lock_waits_follow(struct lock_waits *waits, struct plan *plan, struct site end,
		      struct diag *diag);
