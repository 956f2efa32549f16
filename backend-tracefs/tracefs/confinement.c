#include "backend-tracefs/tracefs/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/files.h"

/* The kernel gives the first pid namespace this inode number. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

int check_own_procfs(struct diag *diag)
{
	autofree char *self = realpath("/proc/self", NULL);
	autofree char *expected = xasprintf("/proc/%d", getpid());
	struct statfs about;

	if (statfs("/proc", &about) < 0 || about.f_type != PROC_SUPER_MAGIC ||
	    (self && !strcmp(self, expected)))
		return 0;
	return diag_fail(diag, "/proc shows the processes of another pid namespace: mount one for "
			       "this namespace, or run on the host");
}

int check_kernel_process_ids(struct diag *diag)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
		return diag_fail(diag,
				 "the kernel's process ids are not those of this pid namespace: "
				 "run on the host, or in a container with the host's pids");
	return check_own_procfs(diag);
}

/*
 * Under lockdown no file of tracefs opens, with EPERM where permissions give EACCES; and a kernel
 * that boots that way makes none.
 */
static bool tracefs_shows_lockdown(void)
{
	DIAG(ignored);
	autotracefs struct tracefs_instance *tracefs = tracing_find(&ignored);
	autoclose int file =
		!tracefs ? -1
			 : tracefs_instance_file_open(tracefs, "tracing_on", O_RDONLY | O_CLOEXEC);

	return tracefs && file < 0 && (errno == EPERM || errno == ENOENT);
}

int check_no_lockdown(struct diag *diag)
{
	STRBUF(levels);
	bool is_stated = strbuf_read_file(&levels, AT_FDCWD, "/sys/kernel/security/lockdown",
					  LARGEST_KERNEL_FILE) == 0;

	if (is_stated ? !strstr(strbuf_text(&levels), "[confidentiality]")
		      : !tracefs_shows_lockdown())
		return 0;
	return diag_fail(diag,
			 "the kernel is in lockdown (confidentiality), which forbids tracing: "
			 "boot with lockdown=integrity, which allows it");
}

const char *function_probes_are_off(void)
{
	if (file_starts_with(FUNCTION_TRACING_SWITCH, "0"))
		return "function tracing is switched off (sysctl kernel.ftrace_enabled=1 turns it "
		       "on)";
	return NULL;
}
