#include "backend-tracefs/capture/kernel_stack.h"

#include <fnmatch.h>
#include <sys/param.h>

enum {
	MOST_FRAMES = 512
};

/* How a record gets written. How many of these lead a stack varies. */
static const char *const tracer_functions[] = {
	"*trace_stack*",
	"stacktrace_*trigger",
	"event_triggers_*call",
	"trace_event_*",
	"trace_buffer_*",
	"__traceiter_*",
	"eprobe_*",
	"*kprobe_*",
	"*kretprobe_*",
	"*rethook_*",
	"ftrace_*",
	"optimized_callback",
	"opt_pre_handler",
	"aggr_pre_handler",
	"arch_stack_walk",
	"stack_trace_save",
	"__trace_trigger_soft_disabled",
	/* On arm64 a kprobe is a breakpoint. */
	"trampoline_probe_handler",
	"call_break_hook",
	"brk_handler",
	"do_debug_exception",
	"el1_dbg",
	"call_el1_break_hook",
	"do_el1_brk64",
	"el1_brk64",
	"el1h_64_sync*",
	"el1_sync*",
	/* On Arm it is an undefined instruction, unless it is optimised. */
	"__und_svc*",
	"do_undefinstr",
	"call_undef_hook",
	"trampoline_handler",
	/* On RISC-V it is a breakpoint. */
	"handle_break",
	"do_trap_break",
	"_new_vmalloc_restore_context*",
	"ret_from_exception",
};

struct kernel_stack {
	struct system *system;
	const struct event_field *count, *callers;
	struct table is_tracer; /* by address */
	uint64_t frames[MOST_FRAMES];
};

const struct event_format *kernel_stack_format(struct system *system)
{
	const struct event_format *format = system_event(system, "ftrace", "kernel_stack");

	return format && event_field_find(format, "caller") ? format : NULL;
}

struct kernel_stack *kernel_stack_create(struct system *system)
{
	struct kernel_stack *stack = xcalloc(1, sizeof(*stack));

	stack->system = system;
	stack->count = event_field_find(kernel_stack_format(system), "size");
	stack->callers = event_field_find(kernel_stack_format(system), "caller");
	stack->is_tracer = TABLE_OF(bool);
	/* Loads them now: the pause would lose records later. */
	kernel_symbols_at(system_symbols(system), 0);
	return stack;
}

void kernel_stack_free(struct kernel_stack *stack)
{
	if (stack)
		table_free(&stack->is_tracer);
	free(stack);
}

static const char *function_at(struct kernel_stack *stack, uint64_t address)
{
	const struct kernel_symbol *symbol =
		kernel_symbols_at(system_symbols(stack->system), address);

	return symbol && symbol->is_code ? symbol->name : "";
}

static bool is_tracer_frame(struct kernel_stack *stack, uint64_t address)
{
	bool is_new;
	bool *answer = table_insert(&stack->is_tracer, &address, sizeof(address), &is_new);

	for (size_t i = 0; is_new && i < COUNT_OF(tracer_functions); i++)
		*answer |= !fnmatch(tracer_functions[i], function_at(stack, address), 0);
	return *answer;
}

static size_t read_frames(struct kernel_stack *stack, struct hit_part record)
{
	struct event_field frame = *stack->callers;

	frame.size = stack->system->kernel.word_size;
	frame.is_signed = false;
	if (record.size < frame.offset)
		return 0;

	size_t depth = MIN((record.size - frame.offset) / frame.size, MOST_FRAMES);

	if (stack->count && stack->count->offset + stack->count->size <= record.size)
		depth = MIN(depth, (size_t)event_field_value(stack->count, record.data));
	for (size_t i = 0; i < depth; i++, frame.offset += frame.size)
		stack->frames[i] = event_field_value(&frame, record.data);
	/* Older kernels end the list with a mark. */
	if (depth && scalar_narrow(stack->frames[depth - 1], frame.size, true) == -1)
		depth--;
	return depth;
}

/* A site is "function", "module:function", or "_stext+N" for a name that several share. */
static bool is_function_of(struct site site, const char *function)
{
	const char *module_end = strchr(site.name, ':');

	return strchr(site.name, '+') || !strcmp(function, module_end ? module_end + 1 : site.name);
}

/* A link register is never on the stack yet, so there an equal frame is a recursion. */
static bool lacks_caller(struct kernel_stack *stack, uint64_t innermost, uint64_t link)
{
	return innermost != link || system_arch(stack->system)->link_register;
}

struct stack_trace kernel_stack_decode(struct kernel_stack *stack, struct site site,
				       struct hit_part record, uint64_t link)
{
	size_t depth = read_frames(stack, record), first = 0;

	while (first < depth && is_tracer_frame(stack, stack->frames[first]))
		first++;
	if (site.kind == SITE_FUNCTION) {
		/*
		 * An ftrace trampoline may lie before the function's own frame. It is newer than
		 * the symbols, so it has no name or a neighbour's.
		 */
		const char *name = first < depth ? function_at(stack, stack->frames[first]) : "";
		size_t own = first + (!*name || !is_function_of(site, name));

		if (own < depth && is_function_of(site, function_at(stack, stack->frames[own])))
			first = own + 1;
		if (link && first &&
		    lacks_caller(stack, first < depth ? stack->frames[first] : 0, link))
			stack->frames[--first] = link;
	}
	return (struct stack_trace){ stack->frames + first, depth - first };
}
