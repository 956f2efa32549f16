#include "backend-tracefs/system/self_tests.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/kernel/kernel_symbols.h"
#include "backend-tracefs/system/trial_subjects.h"
#include "backend-tracefs/tracefs/kprobe_profile.h"

/* These errors are about the function: it is blacklisted, has no ftrace, or shares its name. */
bool try_kprobe_on(struct trial *trial, const void *subject)
{
	if (trial_define(trial, "p", subject))
		return true;
	if (errno == EINVAL || errno == EILSEQ || errno == EADDRNOTAVAIL)
		diag_clear(trial->diag);
	return false;
}

/* Returns one end. Both are left for the trial's exit to close. */
static int connect_to_self(int type)
{
	struct sockaddr_in name = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const struct timeval limit = { .tv_sec = 2 };
	int server = socket(AF_INET, type, 0), client = socket(AF_INET, type, 0);

	setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 },
		   sizeof(struct linger));
	if (bind(server, &name, sizeof(name)) < 0 ||
	    getsockname(server, &name, &(socklen_t){ sizeof(name) }) < 0 ||
	    (type == SOCK_STREAM && listen(server, 1) < 0) ||
	    connect(client, &name, sizeof(name)) < 0)
		return -1;
	return client;
}

bool try_packets_through(struct trial *trial, const void *subject)
{
	trial_probe(trial, "p", "%s", (const char *)subject);
	if (write(connect_to_self(SOCK_DGRAM), "", 1) != 1 || connect_to_self(SOCK_STREAM) < 0)
		diag_errno(trial->diag, "cannot use the loopback interface");
	trial_collect(trial);
	return trial->records.count >= 4;
}

bool try_vectors_through(struct trial *trial, const void *subject)
{
	struct iovec byte = { (char[1]){ 0 }, 1 };
	autoclose int fd = open("/dev/zero", O_RDWR | O_CLOEXEC);

	trial_probe(trial, "p", "%s", (const char *)subject);
	if (readv(fd, &byte, 1) < 0 || preadv(fd, &byte, 1, 0) < 0 || writev(fd, &byte, 1) < 0 ||
	    pwritev(fd, &byte, 1, 0) < 0)
		diag_errno(trial->diag, "cannot use /dev/zero");
	trial_collect(trial);
	return trial->records.count >= 2;
}

bool try_argument_at_return(struct trial *trial, const void *subject)
{
	const long mark = 0x5eed1e55;
	const struct event_format *event =
		trial_enable(trial, trial->group, trial_define(trial, "r", subject));

	syscall(SYS_getpgid, mark);
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && trial_value(record, event, "first") == mark;
}

/* RCU notes each switch of tasks with a pointer to some text. */
static bool try_eprobe_pointer_of_rcu(struct trial *trial)
{
	const struct event_format *base = trial_enable(trial, "rcu", "rcu_utilization");
	const struct event_format *event = trial_probe(trial, "e", "rcu.rcu_utilization s=$s:u64");

	usleep(1);
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	if (!record)
		diag_fail(trial->diag, "no event that is easy to fire has such a field");
	vec_each(other, &trial->records)
		if (record && event_field_value(&base->common_type, other->data) == base->id &&
		    trial_value(other, base, "s") == trial_value(record, event, "s"))
			return true;
	return false;
}

bool try_eprobe_pointer(struct trial *trial, UNUSED const void *subject)
{
	if (!tracing_has(trial->tracefs, "events/syscalls/sys_enter_faccessat"))
		return try_eprobe_pointer_of_rcu(trial);

	char path[] = "/";
	const struct event_format *event =
		trial_probe(trial, "e", "syscalls.sys_enter_faccessat pointer=$filename:u64");

	syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && (uintptr_t)trial_value(record, event, "pointer") == (uintptr_t)path;
}

bool try_eprobe_filter(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event = trial_probe(
		trial, "e", "raw_syscalls.sys_enter call=$id:s64 if id==%d", SYS_getppid);

	if (!event && errno == EINVAL)
		diag_clear(trial->diag);
	syscall(SYS_getuid);
	syscall(SYS_getppid);
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return trial->records.count == 1 && record &&
	       trial_value(record, event, "call") == SYS_getppid;
}

/* The kernel looks for namesakes before it looks at the function. */
bool try_shared_name(struct trial *trial, UNUSED const void *subject)
{
	struct kernel_symbols *symbols = kernel_symbols_create(fopen("/proc/kallsyms", "re"));
	const struct kernel_symbol *symbol;
	size_t i = 0;

	do
		symbol = kernel_symbols_get(symbols, i++);
	while (symbol &&
	       (!symbol->is_code || kernel_symbols_find(symbols, NULL, symbol->name) == symbol));

	bool is_accepted = !symbol || trial_define(trial, "p", symbol->name);
	/* EINVAL has other causes too, which only error_log tells apart. */
	bool is_refused = !is_accepted && (errno == EADDRNOTAVAIL ||
					   strstr(strbuf_text(&trial->diag->text), "not unique"));

	if (is_refused || errno == EINVAL)
		diag_clear(trial->diag);
	kernel_symbols_free(symbols);
	return is_refused;
}

/* -1 after a failure. */
static int64_t misses_of(struct trial *trial, const struct event_format *event)
{
	STRBUF(profile);
	int64_t misses = event ? kprobe_misses(trial->tracefs, &profile, event->name) : -1;

	if (event && misses < 0)
		diag_fail(trial->diag, "cannot read kprobe_profile");
	return misses;
}

bool try_faulting_kprobe(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event =
		trial_probe(trial, "p", TRIAL_FUNCTION " nothing=@%d:u8", UNMAPPED_ADDRESS);

	call_trial_function();
	trial_collect(trial);
	return trial_record(trial, event) && misses_of(trial, event) == 0;
}

/* Once a byte has come through the pipe, the child is in a write that it cannot finish. */
bool try_crowded_kretprobe(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event = trial_probe(trial, "r1", "vfs_write");
	int ends[2] = { -1, -1 };
	int size = pipe(ends) < 0 ? -1 : fcntl(ends[1], F_GETPIPE_SZ);
	pid_t child = size < 0 ? -1 : fork();
	char byte;

	if (!child) {
		close(ends[0]);
		_exit(write(ends[1], xcalloc(2, size), 2 * (size_t)size) < 0);
	}
	if (child < 0 || read(ends[0], &byte, 1) != 1 || write(ends[0], &byte, 1) >= 0)
		diag_errno(trial->diag, "cannot make two writes overlap");
	close_variable(&ends[0]);
	close_variable(&ends[1]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return misses_of(trial, event) > 0;
}

bool try_return_stack(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *format = trial_event(trial, "ftrace", "kernel_stack");

	trial_write(trial, "trace_options", "stacktrace");

	const struct event_format *event = trial_probe(trial, "r", TRIAL_FUNCTION);

	call_trial_function();
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);
	const struct record *stack = trial_record(trial, format);
	unsigned long caller = record ? trial_value(record, event, "__probe_ret_ip") : 0;

	return caller && stack && memmem(stack->data, stack->size, &caller, sizeof(caller));
}

/* perf prepares a sample even if it has no buffer to put it in. */
bool try_argument_in_sample(struct trial *trial, const void *subject)
{
	const long mark = 0x5eedL << 16 ^ getpid();
	const struct event_format *call = trial_event(trial, "raw_syscalls", "sys_enter");
	const struct event_format *event = trial_probe(trial, "p", "%s", (const char *)subject);
	struct perf_event_attr attributes = { PERF_TYPE_TRACEPOINT, sizeof(attributes),
					      call ? call->id : 0, .sample_period = 1,
					      .sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD };
	autoclose int fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	if (fd < 0)
		diag_errno(trial->diag, "cannot open a perf event");
	syscall(SYS_getpgid, mark);
	trial_collect(trial);
	vec_each(record, &trial->records)
		if (trial_value(record, event, "first") == mark)
			return true;
	return false;
}

bool try_stack_trigger(struct trial *trial, UNUSED const void *subject)
{
	autofree char *trigger = xasprintf("stacktrace if common_pid==%d", getpid());

	trial_trigger(trial, "task/task_rename", trigger);
	rename_trial();
	trial_collect(trial);
	return trial_record(trial, trial_event(trial, "ftrace", "kernel_stack"));
}

static bool try_user_load(struct trial *trial, const char *kind, const char *place)
{
	volatile uint32_t word = 0x5eed5eed ^ getpid();
	const struct event_format *event =
		trial_probe(trial, kind, "%s word=@%p:u32", place, (const void *)&word);

	call_trial_function();
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && trial_value(record, event, "word") == word;
}

bool try_user_load_by_kprobe(struct trial *trial, UNUSED const void *subject)
{
	return try_user_load(trial, "p", TRIAL_FUNCTION);
}

bool try_user_load_by_eprobe(struct trial *trial, UNUSED const void *subject)
{
	return try_user_load(trial, "e", "raw_syscalls.sys_enter");
}

/* The thread's name comes last, so that there is room set aside when the others are fetched. */
bool try_string_lengths(struct trial *trial, UNUSED const void *subject)
{
	const struct event_format *event = trial_probe(
		trial, "p", "%s behind=+0(+0(\\%d)):string at=+0(\\%d):string name=$comm",
		trial_uprobe_place(trial), UNMAPPED_ADDRESS, UNMAPPED_ADDRESS);

	pass_trial_uprobe();
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && (uint32_t)trial_value(record, event, "behind") >> 16 &&
	       !((uint32_t)trial_value(record, event, "at") >> 16);
}
