/* calls.c - each thread's system calls, and the kernel functions that the graph tracer saw. */
#include <inttypes.h>

#include "backend-tracefs/arch/arch.h"
#include "dcore/base/text.h"
#include "viz/timeline/drawers.h"

/* Calls do not nest, so one that is open has lost its end. */
static void begin_call(struct canvas *canvas, const struct drawn_event *event, int64_t number,
		       const char *name)
{
	struct owner *thread = canvas_watched_thread(canvas, event->tid);

	if (!thread)
		return;
	if (lane_top(thread, LANE_CALLS))
		lane_abandon(canvas, thread, LANE_CALLS, lane_top(thread, LANE_CALLS)->key);
	if (!strcmp(name, "exit") || !strcmp(name, "exit_group"))
		canvas_mark(canvas, thread, LANE_CALLS,
			    &(struct slice){ "syscall", name, .start = canvas->now });
	else
		lane_begin(canvas, thread, LANE_CALLS, number, name);
}

/* A capture may have one call's entry and only another's return. */
static void end_call(struct canvas *canvas, const struct drawn_event *event,
		     bool (*is_its_end)(const struct drawn_event *, const struct open_slice *))
{
	struct owner *thread = canvas_watched_thread(canvas, event->tid);
	const struct open_slice *call = thread ? lane_top(thread, LANE_CALLS) : NULL;
	STRBUF(arguments);

	if (!call)
		return;
	strbuf_puts(&arguments, "\"ret\":");
	trace_add_number(&arguments, event_number(event, 0), true);
	if (is_its_end(event, call))
		lane_end(canvas, thread, LANE_CALLS, call->key, arguments.bytes);
	else
		lane_abandon(canvas, thread, LANE_CALLS, call->key);
}

void draw_raw_entry(struct canvas *canvas, const struct drawn_event *event)
{
	const struct arch *arch = system_arch(event->drawer->system);
	const struct task *task = task_find(&canvas->tasks->table, event->tid);
	bool is_compat =
		arch && arch->compat_abi && task && task->process && task->process->bits == 32;
	int64_t number = event_number(event, 0);
	autofree char *name =
		arch && number >= 0 && number < SYSCALL_NUMBERS
			? arch_syscall_name(is_compat ? arch->compat_abi : arch->abi, (int)number)
			: NULL;

	if (!name)
		name = xasprintf("call %" PRId64, number);
	begin_call(canvas, event, number, name);
}

/* An exec may come back under another number, and a sigreturn under none. */
static bool has_its_number(const struct drawn_event *event, const struct open_slice *call)
{
	int64_t number = event_number(event, 1);

	return number == call->key || number == -1 || text_starts_with(call->name, "execve");
}

void draw_raw_exit(struct canvas *canvas, const struct drawn_event *event)
{
	end_call(canvas, event, has_its_number);
}

void draw_call_entry(struct canvas *canvas, const struct drawn_event *event)
{
	begin_call(canvas, event, 0, event->drawer->format->name + strlen("sys_enter_"));
}

static bool has_its_name(const struct drawn_event *event, const struct open_slice *call)
{
	return !strcmp(call->name, event->drawer->format->name + strlen("sys_exit_"));
}

void draw_call_exit(struct canvas *canvas, const struct drawn_event *event)
{
	end_call(canvas, event, has_its_name);
}

/* The idle thread has no tracks, so its functions go with its CPU's events. */
static struct owner *caller_of(struct canvas *canvas, const struct drawn_event *event)
{
	if (event->tid)
		return canvas_watched_thread(canvas, event->tid);
	return event->cpu->open_gaps ? NULL : event->cpu;
}

void draw_function_entry(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *owner = caller_of(canvas, event);
	struct host *host = event->drawer->host;
	int64_t address = event_number(event, 0);
	autofree char *number = xasprintf("0x%" PRIx64, address);

	if (owner)
		lane_begin(canvas, owner, owner->is_cpu ? LANE_EVENTS : LANE_FUNCTIONS, address,
			   host->name_address(host, 0, address).function ?: number);
}

void draw_function_exit(struct canvas *canvas, const struct drawn_event *event)
{
	struct owner *owner = caller_of(canvas, event);

	if (owner)
		lane_end(canvas, owner, owner->is_cpu ? LANE_EVENTS : LANE_FUNCTIONS,
			 event_number(event, 0), NULL);
}
