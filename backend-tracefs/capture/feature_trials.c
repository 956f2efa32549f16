#include "backend-tracefs/capture/feature_trials.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "backend-tracefs/arch/arch.h"
#include "backend-tracefs/perf/counter.h"
#include "backend-tracefs/perf/ring.h"
#include "backend-tracefs/system/trial_subjects.h"

static bool has_value(const struct trial *trial, const struct event_format *event,
		      const char *field, int64_t value)
{
	const struct record *record = trial_record(trial, event);

	return record && trial_value(record, event, field) == value;
}

bool try_tracepoint(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event = trial_enable(trial, "task", "task_rename");

	rename_trial();
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && trial_has_text(record, event, "newcomm", TRIAL_NAME);
}

/* Enabling an event makes calls too. */
bool try_raw_syscall_events(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *exit = trial_enable(trial, "raw_syscalls", "sys_exit");
	pid_t group = getpgid(getpid());

	trial_collect(trial);
	vec_each(record, &trial->records)
		if (trial_value(record, exit, "id") == SYS_getpgid)
			return trial_value(record, exit, "ret") == group;
	return false;
}

bool try_syscall_events(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *entry = trial_enable(trial, "syscalls", "sys_enter_getpgid");
	const struct event_format *exit = trial_enable(trial, "syscalls", "sys_exit_getpgid");
	pid_t group = getpgid(getpid());

	trial_collect(trial);
	return has_value(trial, entry, "pid", getpid()) && has_value(trial, exit, "ret", group);
}

/* Setting up opens files too, so the buffer is emptied after it. */
bool try_kprobes(struct trial *trial, UNUSED const void *subject)
{
	struct utsname kernel;
	const struct arch *arch = uname(&kernel) == 0 ? arch_find(kernel.machine) : NULL;
	const char *first = arch ? arch->argument_registers[0] : NULL;
	const struct event_format *entry = trial_probe(trial, "p", TRIAL_FUNCTION " fd=%s%s:s32",
						       first ? "%" : "$", first ?: "arg1");
	const struct event_format *exit = trial_probe(trial, "r", TRIAL_FUNCTION);

	trial_write(trial, "trace", "");

	int fd = call_trial_function();

	trial_collect(trial);
	return has_value(trial, entry, "fd", fd) && trial_record(trial, exit);
}

bool try_eprobe(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event =
		trial_probe(trial, "e", "task.task_rename name=$newcomm:string");

	rename_trial();
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && trial_has_text(record, event, "name", TRIAL_NAME);
}

bool try_hist_trigger(struct trial *trial, UNUSED const void *subject)
{
	autofree char *trigger = xasprintf("hist:keys=common_pid+1 if common_pid==%d", getpid());
	autofree char *row = xasprintf(" %d } hitcount: %10d\n", getpid() + 1, 2);
	STRBUF(table);

	trial_trigger(trial, "task/task_rename", trigger);
	rename_trial();
	rename_trial();

	autofree char *path = xasprintf("%s/events/task/task_rename/hist", trial->instance);

	return tracing_read(trial->tracefs, path, &table, trial->diag) == 0 &&
	       strstr(strbuf_text(&table), row);
}

static bool try_tracer(struct trial *trial, const char *tracer, const char *event)
{
	trial_write(trial, "set_ftrace_filter", TRIAL_FUNCTION);
	trial_write(trial, "current_tracer", tracer);
	call_trial_function();
	trial_collect(trial);
	return trial_record(trial, trial_event(trial, "ftrace", event));
}

bool try_function_tracer(struct trial *trial, UNUSED const void *subject)
{
	return try_tracer(trial, "function", "function");
}

bool try_graph_tracer(struct trial *trial, UNUSED const void *subject)
{
	return try_tracer(trial, "function_graph", "funcgraph_exit");
}

bool try_stack_trace(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *stack = trial_event(trial, "ftrace", "kernel_stack");

	trial_write(trial, "trace_options", "stacktrace");
	trial_enable(trial, "task", "task_rename");
	rename_trial();
	trial_collect(trial);

	const struct record *record = trial_record(trial, stack);

	return record && trial_value(record, stack, "size") > 0;
}

/* Returns a descriptor for an event on this thread, which has been started; or -1. */
static int start_perf_event(struct trial *trial, const struct perf_event_attr *attributes)
{
	int fd = perf_open(attributes, 0, -1);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0) {
		diag_errno(trial->diag, "cannot open a perf event");
		close_variable(&fd);
	}
	return fd;
}

/* Through perf, as a run does it. */
bool try_uprobe(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event = trial_event(
		trial, trial->group, trial_define(trial, "p", trial_uprobe_place(trial)));
	struct perf_event_attr attributes = { PERF_TYPE_TRACEPOINT, sizeof(attributes),
					      .config = event ? event->id : 0 };
	autoclose int fd = event ? start_perf_event(trial, &attributes) : -1;
	uint64_t count;

	pass_trial_uprobe();
	return read(fd, &count, sizeof(count)) == sizeof(count) && count == 1;
}

bool try_sampling(struct trial *trial, const void *subject)
{
	struct perf_event_attr attributes = perf_ring_attributes();
	size_t size = 2 * (size_t)getpagesize();

	counter_describe(subject, &attributes);

	autoclose int fd = start_perf_event(trial, &attributes);
	struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	clock_t start = clock();
	bool has_sample = false;

	if (ring == MAP_FAILED) {
		diag_errno(trial->diag, "cannot map a perf buffer");
		return false;
	}
	while (!has_sample && clock() - start < CLOCKS_PER_SEC)
		has_sample = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	munmap(ring, size);
	return has_sample;
}
