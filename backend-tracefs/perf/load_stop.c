#include "backend-tracefs/perf/load_stop.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/perf/ring.h"

bool load_stop_open(struct load_stop *stop, struct system *system, int32_t pid)
{
	const struct event_format *event = system_event(system, "syscalls", "sys_enter_mmap");
	/* A child's calls must not stop its parent, even if other threads' then go unseen. */
	bool follows_threads = system_has(system, FEATURE_PERF_THREADS);
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = event ? event->id : 0,
		.sample_period = 1,
		.inherit = follows_threads,
		.inherit_thread = follows_threads,
	};
	autofree char *filter = xasprintf("prot & %d && !(flags & %d)", PROT_EXEC, MAP_ANONYMOUS);
	int fd = event ? perf_open(&attributes, pid, -1) : -1;

	*stop = (struct load_stop){ pid, .fd = fd };
	if (fd < 0)
		return false;
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0 && fcntl(fd, F_SETOWN, pid) == 0 &&
	    fcntl(fd, F_SETSIG, SIGSTOP) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
		return true;
	close(fd);
	return false;
}

static uint64_t call_count(const struct load_stop *stop)
{
	uint64_t count;

	return read(stop->fd, &count, sizeof(count)) == sizeof(count) ? count : stop->resumed_count;
}

/* 1 or 0; or -1 if the child has been reaped. */
static int is_in_state(const struct load_stop *stop, int state)
{
	siginfo_t news = { 0 };

	return waitid(P_PID, stop->pid, &news, state | WNOHANG | WNOWAIT) < 0 ? -1
									      : news.si_pid != 0;
}

bool load_stop_is_due(const struct load_stop *stop)
{
	return call_count(stop) != stop->resumed_count && is_in_state(stop, WEXITED) == 0;
}

bool load_stop_has_stopped(const struct load_stop *stop)
{
	return is_in_state(stop, WSTOPPED) == 1 && load_stop_is_due(stop);
}

void load_stop_resume(struct load_stop *stop)
{
	stop->resumed_count = call_count(stop);
	kill(stop->pid, SIGCONT);
}

void load_stop_close(struct load_stop *stop)
{
	fcntl(stop->fd, F_SETFL, 0);
	if (load_stop_is_due(stop))
		load_stop_resume(stop);
	close(stop->fd);
}
