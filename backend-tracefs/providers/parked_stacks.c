#include "backend-tracefs/providers/parked_stacks.h"

#include "dcore/format/datum.h"

typedef VEC(uint64_t) frame_list;

/* Each CPU has an idle thread of its own. */
static frame_list *frames_of(struct parked_stacks *stacks, int32_t tid, int32_t cpu)
{
	int32_t key = tid ?: -1 - cpu;

	stacks->threads.value_size = sizeof(frame_list);
	return table_insert(&stacks->threads, &key, sizeof(key), NULL);
}

struct stack_trace parked_stacks_switch(struct parked_stacks *stacks, const struct hit *hit,
					int32_t next)
{
	if (run_has_gap_since(hit->run, &stacks->mark, hit->timestamp))
		parked_stacks_free(stacks);

	frame_list *left = frames_of(stacks, hit->tid, hit->cpu);
	frame_list *resumed = frames_of(stacks, next, hit->cpu);

	left->count = 0;
	for (size_t i = 0; i < hit->stack.depth; i++)
		vec_push(left, hit->stack.frames[i]);
	if (!resumed->count)
		vec_push(resumed, FRAME_CUT);
	return (struct stack_trace){ resumed->items, resumed->count };
}

void parked_stacks_forget(struct parked_stacks *stacks, int32_t tid)
{
	frame_list *frames = frames_of(stacks, tid, 0);

	vec_free(frames);
	table_remove(&stacks->threads, frames);
}

void parked_stacks_free(struct parked_stacks *stacks)
{
	frame_list *frames;

	table_each(frames, &stacks->threads)
		vec_free(frames);
	table_free(&stacks->threads);
}
