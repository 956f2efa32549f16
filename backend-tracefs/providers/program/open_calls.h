/*
 * open_calls.h - the probed calls that have made a tail call, and not yet returned.
 *
 * A tail call leaves the stack pointer and the return address as they were, so those two name a
 * frame, whichever function or thread is running in it. An exception or a longjmp() abandons a
 * frame unseen. It is forgotten at the first sign of another call in its place.
 */
#pragma once

#include "backend-tracefs/providers/program/tail_graph.h"

struct open_call {
	struct open_call *outer;
	const struct return_probe *probe;
	uint64_t offset; /* of its jump, from the start of its function */
	uint64_t pc;	 /* of the same */
};

/* Both lists have the innermost call first. */
struct open_frame {
	uint64_t return_address;
	uint64_t gap_count;
	size_t call_count;
	struct open_call *followed; /* these end at a return of one of `jump`'s targets */
	const struct tail_exit *jump;
	bool has_arrived;	   /* there */
	struct open_call *awaited; /* these end at the return address */
};

struct open_calls {
	struct table *frames;
	struct open_call *spare;
	uint64_t own_gaps; /* of the run's count, those that are no loss of records */
};

void open_calls_init(struct open_calls *calls, struct plan *plan);

/* NULL if there is none, or records were lost since it was last seen. */
struct open_frame *frame_find(struct open_calls *calls, const struct hit *hit,
			      uint64_t stack_pointer);
/* Where there is none. */
struct open_frame *frame_open(struct open_calls *calls, const struct hit *hit,
			      uint64_t stack_pointer, uint64_t return_address);
/* Adds a call to the followed ones. */
void frame_push(struct open_calls *calls, struct run *run, struct open_frame *frame,
		struct open_call call);
/* Takes the first off one of its lists. */
struct open_call frame_pop(struct open_calls *calls, struct open_frame *frame,
			   struct open_call **list);
/* Makes awaited calls of the followed ones. `is_seen` says whose end will be; the rest are lost. */
void frame_await(struct open_calls *calls, struct run *run, struct open_frame *frame,
		 bool (*is_seen)(const struct open_call *call, uint64_t return_address));
/* Forgets the followed calls, which have been abandoned. */
void frame_abandon(struct open_calls *calls, struct run *run, struct open_frame *frame);
/* The same for all its calls, and the frame goes. */
void frame_close(struct open_calls *calls, struct run *run, struct open_frame *frame);
/* Counts all of a list as drops, and empties it. */
void frame_lose(struct open_calls *calls, struct run *run, struct open_frame *frame,
		struct open_call **list);
