/* listeners.h - makes the firings of the syscall probes from the hits of their taps. */
#pragma once

#include "backend-tracefs/providers/syscall/details.h"
#include "backend-tracefs/providers/syscall/entered_calls.h"
#include "backend-tracefs/providers/syscall/int80.h"

enum call_results {
	ANY_RESULT,
	ONLY_ZERO,
	NOT_ZERO,
	/* At an exec, by the program that it starts or replaces. */
	INTO_32_BITS,
	FROM_32_BITS
};

/* One call's way to one probe. */
struct call_listener {
	struct syscall_provider *syscalls;
	struct extractor *extractor;
	const struct call *call;
	enum direction direction;
	enum call_results results;   /* those for which a return fires */
	bool is_missed;		     /* by a hist on the call's own tracepoint */
	bool is_compat;		     /* its arguments have 32 bits */
	bool may_lack_context;	     /* see capture/iterator.h */
	const char *memory_obstacle; /* why what its clauses read is not copied, or NULL */
	struct prefilter wanted;
	struct late_paths *late_paths;
	uint64_t path_slots;
	uint64_t word_mask; /* a result that is no error is an address or a count, and not negative
			     */
	const struct capture *result; /* NULL at a site that stands for a success */
	uint32_t result_offset;	      /* for hit_long(), or 0 */
	struct call_details *details; /* or NULL */
	struct table *entered; /* the set of threads in the call, if an exec can return as it */
	struct call_listener *next; /* for the same number */
};

/* A tap that several calls pass, with the listeners for each number. */
struct dispatcher;

/* At a site that only its call passes. Given the entry's tap, it ignores a success without one. */
void listener_open(struct call_listener *listener, struct tap *entry);

struct dispatcher *dispatcher_create(struct syscall_provider *syscalls, struct tap *tap);
void dispatcher_add(struct dispatcher *dispatcher, struct call_listener *listener, enum abi abi);
/* Each of these starts to listen, once all have been added. */
int dispatcher_open_raw(struct dispatcher *dispatcher, enum direction direction,
			struct dispatched_calls **dispatched, struct diag *diag);
void dispatcher_open_new_threads(struct dispatcher *dispatcher);
/* `returns` may be NULL. `number` is fetched at the entry; or if it is NULL, asked of `entered`. */
void dispatcher_open_function(struct dispatcher *entries, struct dispatcher *returns, enum abi abi,
			      const struct fetch *number, struct entered_calls *entered);
