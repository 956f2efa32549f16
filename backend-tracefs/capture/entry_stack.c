#include "backend-tracefs/capture/entry_stack.h"

#include <sys/param.h>

#include "backend-tracefs/capture/define.h"
#include "backend-tracefs/perf/watch.h"

enum {
	MOST_FRAMES = 128,
	FLAGS_OFFSET = 2 /* of common_flags */
};

/* The callers in a sample whose hit has not come yet. */
struct callers {
	size_t depth;
	uint64_t frames[MOST_FRAMES];
};

struct entry_stack {
	struct callers (*waiting)[CONTEXT_LEVELS]; /* by CPU */
	size_t size;
};

bool entry_stack_is_sampled(const struct tap *tap)
{
	const struct arch *arch = system_arch(tap->plan->system);

	return tap->wants_stack && tap->site.kind == SITE_FUNCTION && arch &&
	       arch->kprobes_end_stacks;
}

/* Its first frame is the function's own. */
static void keep_sample(void *context, UNUSED struct run *run, const struct perf_sample *sample)
{
	struct entry_stack *stack = context;
	struct callers *callers =
		&stack->waiting[sample->cpu][context_level(sample->raw[FLAGS_OFFSET])];

	callers->depth = sample->stack.depth ? MIN(sample->stack.depth - 1, MOST_FRAMES) : 0;
	memcpy(callers->frames, sample->stack.frames + 1,
	       callers->depth * sizeof(*callers->frames));
}

static void forget_samples(void *context)
{
	struct entry_stack *stack = context;

	memset(stack->waiting, 0, stack->size);
}

void entry_stack_define(struct tap *tap, const char *filter)
{
	struct plan *plan = tap->plan;
	struct entry_stack *stack = tap->entry_stack = arena_new(&plan->arena, struct entry_stack);

	stack->size = plan->system->kernel.cpu_count * sizeof(*stack->waiting);
	stack->waiting = arena_alloc(&plan->arena, stack->size);
	if (system_lacks(plan->system, FEATURE_PERF))
		return;

	autofree char *title = xasprintf("the stacks of %s", tap->site.name);
	struct watch *watch = plan_watch(plan, WATCH_STACKS, title);

	watch_trace_event(
		watch, (struct event_name){ plan->group, define_event(plan, tap->site, "", NULL) });
	watch->attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
	watch->attributes.exclude_callchain_user = true;
	watch->filter = filter;
	watch->on_sample = keep_sample;
	watch->on_loss = forget_samples;
	watch->context = stack;
}

/*
 * Before Linux 5.17 perf misses the caller at a first instruction. But a kernel with frame
 * pointers, or a kprobe that is not optimised, has had the whole stack all along.
 */
bool entry_stack_claim(const struct tap *tap, struct hit *hit)
{
	struct callers *callers = &tap->entry_stack->waiting[hit->cpu][context_level(hit->flags)];
	bool is_sampled =
		callers->depth && callers->frames[0] == (uint64_t)hit_value(hit, tap->link);

	if (is_sampled)
		hit->stack = (struct stack_trace){ callers->frames, callers->depth };
	callers->depth = 0;
	if (is_sampled || hit->stack.depth > 1)
		return true;
	run_count_drops(hit->run, "the stack ended in the kprobe, and perf did not give it", 1);
	return false;
}
