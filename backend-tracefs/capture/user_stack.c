#include "backend-tracefs/capture/user_stack.h"

#include <sys/param.h>

#include "backend-tracefs/user/unwind.h"

enum {
	SMALLEST_COPY = 8,
	FLAGS_OFFSET = 2 /* of common_flags */
};

/* A sample whose hit has not come yet. It is copied, since its buffer moves on. */
struct waiting {
	bool is_present;
	struct perf_sample sample;
	uint64_t *copy;
};

struct user_stack {
	struct stack_walker walker;
	struct run *run;		  /* of the last hit */
	const struct perf_sample *sample; /* NULL if it was lost */
	uint64_t hit_time;
	bool is_deep; /* a clause wants more than the first frame */
	bool is_walked;
	struct stack_trace trace;
	struct waiting (*waiting)[CONTEXT_LEVELS]; /* by CPU */
	int cpu_count;
};

static struct user_stack *stack_of(struct stack_walker *walker)
{
	return CONTAINER_OF(walker, struct user_stack, walker);
}

static struct stack_trace walk(struct stack_walker *walker, const struct firing *firing)
{
	static const uint64_t lost = FRAME_LOST;
	struct user_stack *stack = stack_of(walker);
	struct run *run = stack->run;

	/* A firing that was put off, or given to another thread, is not this sample's. */
	if (!stack->sample || firing->timestamp != stack->hit_time ||
	    firing->tid != stack->sample->tid)
		return (struct stack_trace){ &lost, 1 };
	if (stack->is_walked)
		return stack->trace;
	if (!run->user_frames)
		run->user_frames = arena_array(&run->arena, uint64_t, MOST_USER_FRAMES);

	struct space *space = run->plan->spaces->find(run->plan->spaces, stack->sample->pid);
	size_t room = stack->is_deep ? MOST_USER_FRAMES : 2; /* the last is for the mark of a cut */

	stack->trace = (struct stack_trace){ run->user_frames,
					     unwind(space, &stack->sample->user, run->user_frames,
						    room, run->user_guess) };
	if (run->user_guess)
		run->user_guess->time = firing->timestamp;
	stack->is_walked = true;
	return stack->trace;
}

static const char *obstacle(const struct tap *tap)
{
	struct system *system = tap->plan->system;
	const char *lack = system_lacks(system, FEATURE_PERF);

	if (lack)
		return lack;
	if (tap->tracer_instance)
		return "the function tracer serves this probe, and perf cannot sample it";
	return instruction_set_native() ? NULL : "they are walked only on x86-64, Arm and riscv64";
}

int user_stack_plan(struct tap *tap, const struct clause_needs *needs, struct diag *diag)
{
	struct plan *plan = tap->plan;
	const char *reason = tap->ustack ? NULL : obstacle(tap);

	if (reason)
		return diag_error(diag, needs->ustack, NULL, "user stacks cannot be captured: %s",
				  reason);
	if (!tap->ustack) {
		tap->ustack = &arena_new(&plan->arena, struct user_stack)->walker;
		*tap->ustack = (struct stack_walker){ walk };
	}
	/* Another script may want more of a recording. */
	stack_of(tap->ustack)->is_deep |= needs->walks_ustack || plan->is_recorded;
	return plan->spaces->follow(plan->spaces, plan, diag);
}

/* A frame can have any size, so no depth but 1 says how much is enough. */
static size_t copy_size(const struct user_stack *stack, const struct plan *plan)
{
	return stack->is_deep ? (size_t)plan->program->options->ustackbytes : SMALLEST_COPY;
}

size_t user_stack_copy_size(const struct tap *tap)
{
	return tap->ustack ? copy_size(stack_of(tap->ustack), tap->plan) : 0;
}

static void ask(struct watch *watch, size_t size)
{
	watch->attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	watch->attributes.sample_regs_user = instruction_set_native()->sampled_registers;
	watch->attributes.sample_stack_user = roundup(size, sizeof(uint64_t));
}

void user_stack_ask(struct watch *watch, const struct options *options)
{
	ask(watch, options->ustackbytes);
}

void user_stack_ask_for(struct watch *watch, const struct tap *tap)
{
	ask(watch, user_stack_copy_size(tap));
}

static void set_sample(struct user_stack *stack, const struct perf_sample *sample,
		       const struct hit *hit)
{
	stack->run = hit->run;
	stack->sample = sample;
	stack->hit_time = hit->timestamp;
	stack->is_walked = false;
}

void user_stack_set(struct stack_walker *walker, const struct hit *hit)
{
	set_sample(stack_of(walker), hit->sample, hit);
}

static void keep_sample(void *context, struct run *run, const struct perf_sample *sample)
{
	struct user_stack *stack = context;

	struct waiting *waiting =
		&stack->waiting[sample->cpu][context_level(sample->raw[FLAGS_OFFSET])];
	struct user_state *user = &waiting->sample.user;
	size_t register_bytes = instruction_set_native()->register_count * sizeof(uint64_t);

	waiting->is_present = true;
	waiting->sample = *sample;
	if (!user->registers)
		return;
	if (!waiting->copy)
		waiting->copy = arena_alloc(
			&run->arena,
			register_bytes + roundup(copy_size(stack, run->plan), sizeof(uint64_t)));
	user->registers = memcpy(waiting->copy, user->registers, register_bytes);
	user->stack =
		memcpy((uint8_t *)waiting->copy + register_bytes, user->stack, user->stack_size);
}

static void forget_samples(void *context)
{
	struct user_stack *stack = context;

	for (int cpu = 0; cpu < stack->cpu_count; cpu++)
		for (int level = 0; level < CONTEXT_LEVELS; level++)
			stack->waiting[cpu][level].is_present = false;
}

static void claim_sample(void *context, const struct hit *hit)
{
	struct user_stack *stack = context;
	struct waiting *waiting = &stack->waiting[hit->cpu][context_level(hit->flags)];

	/* perf has no id for a thread in the last steps of its exit. */
	if (waiting->sample.tid == UNKNOWN_ID)
		waiting->sample.tid = hit->tid;
	set_sample(stack, waiting->is_present ? &waiting->sample : NULL, hit);
	waiting->is_present = false;
}

void user_stack_pair(struct tap *tap, struct event_name event, const char *filter)
{
	struct plan *plan = tap->plan;
	struct user_stack *stack = stack_of(tap->ustack);
	autofree char *title = xasprintf("the user stacks of %s", tap->site.name);
	struct watch *watch = plan_watch(plan, WATCH_STACKS, title);
	struct listener first = { claim_sample, .context = stack };

	stack->cpu_count = plan->system->kernel.cpu_count;
	stack->waiting = arena_alloc(&plan->arena, stack->cpu_count * sizeof(*stack->waiting));
	watch_trace_event(watch, event);
	user_stack_ask_for(watch, tap);
	watch->filter = filter;
	watch->on_sample = keep_sample;
	watch->on_loss = forget_samples;
	watch->context = stack;
	vec_push(&tap->listeners, first);
	memmove(tap->listeners.items + 1, tap->listeners.items,
		(tap->listeners.count - 1) * sizeof(first));
	tap->listeners.items[0] = first;
}
