#include "backend-tracefs/providers/program/open_calls.h"

/* Functions can jump to each other for ever. */
enum {
	MOST_CALLS_IN_FRAME = 1 << 16
};

void open_calls_init(struct open_calls *calls, struct plan *plan)
{
	*calls = (struct open_calls){ .frames = plan_table(plan, sizeof(struct open_frame)) };
}

static void lose_return(struct open_calls *calls, struct run *run)
{
	uint64_t before = run->gap_count;

	run_count_drops(run, "a tail call could not be followed to its return", 1);
	run_lose_firing(run, PERF_BUFFERS);
	calls->own_gaps += run->gap_count - before;
}

struct open_call frame_pop(struct open_calls *calls, struct open_frame *frame,
			   struct open_call **list)
{
	struct open_call *first = *list, call = *first;

	*list = call.outer;
	first->outer = calls->spare;
	calls->spare = first;
	frame->call_count--;
	return call;
}

void frame_lose(struct open_calls *calls, struct run *run, struct open_frame *frame,
		struct open_call **list)
{
	while (*list) {
		frame_pop(calls, frame, list);
		lose_return(calls, run);
	}
}

/* Calls that never showed up in a target have gone somewhere else, and may well have returned. */
void frame_abandon(struct open_calls *calls, struct run *run, struct open_frame *frame)
{
	if (!frame->has_arrived)
		frame_lose(calls, run, frame, &frame->followed);
	while (frame->followed)
		frame_pop(calls, frame, &frame->followed);
}

void frame_close(struct open_calls *calls, struct run *run, struct open_frame *frame)
{
	frame_abandon(calls, run, frame);
	while (frame->awaited)
		frame_pop(calls, frame, &frame->awaited);
	table_remove(calls->frames, frame);
}

struct open_frame *frame_find(struct open_calls *calls, const struct hit *hit,
			      uint64_t stack_pointer)
{
	const uint64_t key[] = { hit->sample->pid, stack_pointer };
	struct open_frame *frame = table_find(calls->frames, key, sizeof(key));

	if (!frame || run_pair_is_whole(hit->run, frame->gap_count + calls->own_gaps))
		return frame;
	/* That has counted the innermost. */
	frame_pop(calls, frame, frame->followed ? &frame->followed : &frame->awaited);
	frame_lose(calls, hit->run, frame, &frame->followed);
	frame_lose(calls, hit->run, frame, &frame->awaited);
	table_remove(calls->frames, frame);
	return NULL;
}

struct open_frame *frame_open(struct open_calls *calls, const struct hit *hit,
			      uint64_t stack_pointer, uint64_t return_address)
{
	const uint64_t key[] = { hit->sample->pid, stack_pointer };
	struct open_frame *frame = table_insert(calls->frames, key, sizeof(key), NULL);

	frame->return_address = return_address;
	frame->gap_count = hit->run->gap_count - calls->own_gaps;
	return frame;
}

void frame_push(struct open_calls *calls, struct run *run, struct open_frame *frame,
		struct open_call call)
{
	if (frame->call_count == MOST_CALLS_IN_FRAME) {
		lose_return(calls, run);
		return;
	}

	struct open_call *first = calls->spare ?: arena_new(&run->arena, struct open_call);

	calls->spare = first->outer;
	*first = call;
	first->outer = frame->followed;
	frame->followed = first;
	frame->call_count++;
}

void frame_await(struct open_calls *calls, struct run *run, struct open_frame *frame,
		 bool (*is_seen)(const struct open_call *call, uint64_t return_address))
{
	struct open_call **rest = &frame->followed;

	while (*rest) {
		if (is_seen(*rest, frame->return_address)) {
			rest = &(*rest)->outer;
		} else {
			frame_pop(calls, frame, rest);
			lose_return(calls, run);
		}
	}
	*rest = frame->awaited;
	frame->awaited = frame->followed;
	frame->followed = NULL;
}
