#include "backend-tracefs/capture/return_stack.h"

#include <sys/param.h>

enum {
	MOST_FRAMES = 128
};

struct saved_stack {
	uint64_t gap_count;
	size_t depth;
	uint64_t frames[MOST_FRAMES];
};

struct return_stack {
	const struct capture *at_entry, *at_return; /* the stack pointer, or NULL */
	unsigned popped;			    /* from the stack, by the return */
	struct table *saved;
	const struct listener *listeners;
	size_t listener_count;
};

/* Where a kretprobe has no stack pointer, all but a thread's innermost call are drops. */
static uint64_t key_of(const struct hit *hit, const struct capture *stack_pointer, unsigned popped)
{
	if (stack_pointer)
		return hit_value(hit, stack_pointer) + popped;
	return (uint64_t)(uint32_t)(hit->tid ?: -1 - hit->cpu) * CONTEXT_LEVELS +
	       context_level(hit->flags);
}

static void on_entry(void *context, const struct hit *hit)
{
	struct return_stack *stacks = context;
	uint64_t key = key_of(hit, stacks->at_entry, stacks->popped);
	struct saved_stack *saved = table_insert(stacks->saved, &key, sizeof(key), NULL);

	saved->gap_count = hit->run->gap_count;
	saved->depth = MIN(hit->stack.depth, MOST_FRAMES);
	memcpy(saved->frames, hit->stack.frames, saved->depth * sizeof(*saved->frames));
}

static void on_return(void *context, const struct hit *hit)
{
	struct return_stack *stacks = context;
	uint64_t key = key_of(hit, stacks->at_return, 0);
	struct saved_stack *saved = table_find(stacks->saved, &key, sizeof(key));
	struct hit whole = *hit;

	if (!saved) {
		run_count_drops(hit->run,
				"this kernel has a return's stack only if it saw the call", 1);
		return;
	}
	whole.stack = (struct stack_trace){ saved->frames, saved->depth };
	if (run_pair_is_whole(hit->run, saved->gap_count))
		for (size_t i = 0; i < stacks->listener_count; i++)
			stacks->listeners[i].hear(stacks->listeners[i].context, &whole);
	table_remove(stacks->saved, saved);
}

/* The kernel follows whatever the frame pointer's register holds in the trampoline. */
static bool sample_may_crash(const struct plan *plan)
{
	const struct arch *arch = system_arch(plan->system);

	vec_each(tap, &plan->sampled_taps)
		if ((*tap)->wants_stack && (*tap)->site.kind == SITE_COUNTER && arch &&
		    arch->kprobes_end_stacks && system_has(plan->system, FEATURE_CONTROL) &&
		    kernel_symbols_find(system_symbols(plan->system), NULL, "unwind_backtrace"))
			return true;
	return false;
}

void plan_return_stack(struct tap *tap)
{
	struct plan *plan = tap->plan;

	if (tap->site.kind == SITE_RETURN && sample_may_crash(plan))
		tap_refuse(tap,
			   "on 32-bit Arm, a sample's stack() can crash the kernel if it lands in "
			   "a return probe: sample in a run of its own");
	if (tap->site.kind != SITE_RETURN || !tap->wants_stack ||
	    system_has(plan->system, FEATURE_RETURN_STACKS))
		return;

	const struct arch *arch = system_arch(plan->system);
	struct site site = tap->site;
	DIAG(ignored);

	site.kind = SITE_FUNCTION;

	struct tap *entry =
		arch && arch->return_address ? plan_tap(plan, site, NO_LOC, &ignored) : NULL;

	if (!entry) {
		tap_refuse(tap, system_lacks(plan->system, FEATURE_RETURN_STACKS));
		return;
	}

	struct return_stack *stacks = arena_new(&plan->arena, struct return_stack);
	struct listener listener = { on_return, stacks, .keeps_table = tap->keeps_table };

	*stacks = (struct return_stack){
		arch->kretprobes_lack_stack ? NULL : tap_fetch(entry, REGISTER("sp")),
		arch->kretprobes_lack_stack ? NULL : tap_fetch(tap, REGISTER("sp")),
		arch->link_register ? 0 : plan->system->kernel.word_size,
		plan_table(plan, sizeof(struct saved_stack)),
		arena_copy(&plan->arena, tap->listeners.items,
			   tap->listeners.count * sizeof(*tap->listeners.items)),
		tap->listeners.count,
	};
	vec_each(each, &tap->listeners)
		listener.sees_tracer |= each->sees_tracer;
	tap->wants_stack = false;
	tap->listeners.count = 0;
	tap_listen(tap, listener);
	listener.hear = on_entry;
	tap_want_stack(entry);
	tap_listen(entry, listener);
}
