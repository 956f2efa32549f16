/*
 * misses.h - hits that left no record, and so no mark of a loss in any buffer.
 *
 * A kprobe is missed when it is hit inside another's handler, and a return also when all of its
 * kretprobe's slots are in use. kprobe_profile counts both, but older kernels get it wrong:
 *
 * - Before 5.14, each fetch that faults counts as a miss of every kprobe at that address. So a
 *   kprobe with no fetches is put on the next instruction, where it is missed at the same times.
 * - Before 5.17, the want of a slot does not count. So a kprobe that runs just after the
 * kretprobe's entry looks at the return address: it is the kernel's trampoline unless there was no
 * slot.
 */
#pragma once

#include "backend-tracefs/capture/run.h"
#include "backend-tracefs/kernel/site.h"

/* Where one site's misses are counted. */
struct miss_count {
	const char *kprobe;   /* the site's own, which the caller fills in */
	const char *stand_in; /* counts in its place, if the kernel has accepted it; or NULL */
	struct site site;
	bool is_ignored;      /* its own count says nothing that is not known otherwise */
	const char *obstacle; /* why they cannot be counted, or NULL */
};

/* Whether a kretprobe's own count will not do, so that a kprobe must look at the return address. */
bool lost_returns_need_watch(struct system *system, bool may_fault);
/*
 * For a kprobe or a kretprobe, before its events are defined. `may_fault` says that a fetch of any
 * probe on that function may.
 */
struct miss_count *plan_miss_count(struct plan *plan, struct site site, bool may_fault);
