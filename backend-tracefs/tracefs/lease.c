#include "backend-tracefs/tracefs/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"

/* Every kernel has it, and opening it changes nothing. It is never written. */
#define LOCKED_FILE "tracing_on"

int leases_open(struct tracefs_instance *tracefs, struct diag *diag)
{
	int leases = tracefs_instance_file_open(tracefs, LOCKED_FILE, O_WRONLY | O_CLOEXEC);
	int error = errno;

	if (leases < 0) {
		diag_errno(diag, "cannot open " LOCKED_FILE " in tracefs");
		tracing_note_access(tracefs, error, diag);
	}
	return leases;
}

static bool set_lock(int leases, pid_t run, short type)
{
	struct flock lock = { .l_type = type, .l_start = run, .l_len = 1 };

	return fcntl(leases, F_OFD_SETLK, &lock) == 0;
}

/* A script of --emit-sh cannot lock, so it puts its id in its own name. */
static bool is_script(pid_t run)
{
	autofree char *path = xasprintf("/proc/%d/comm", run);
	autofree char *name = xasprintf(SCRIPT_NAME_PREFIX "%d\n", run);

	if (access(path, F_OK) == 0)
		return file_starts_with(path, name);
	/* /proc may hide other users' processes. */
	return kill(run, 0) < 0 && errno == EPERM;
}

bool lease_take(int leases, pid_t run)
{
	return !is_script(run) && set_lock(leases, run, F_WRLCK);
}

void lease_give_back(int leases, pid_t run)
{
	set_lock(leases, run, F_UNLCK);
}
