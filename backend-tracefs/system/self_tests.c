#include "backend-tracefs/system/self_tests.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These errors are about the function: it is blacklisted, or was built without ftrace. */
bool try_kprobe_on(struct trial *trial, const void *subject)
{
	if (trial_define(trial, "p", subject))
		return true;
	if (errno == EINVAL || errno == EILSEQ)
		diag_clear(trial->diag);
	return false;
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

bool try_eprobe_pointer(struct trial *trial, UNUSED const void *subject)
{
	char path[] = "/";
	const struct event_format *event = trial_enable(
		trial, trial->group,
		trial_define(trial, "e", "syscalls.sys_enter_faccessat pointer=$filename:u64"));

	syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
	trial_collect(trial);

	const struct record *record = trial_record(trial, event);

	return record && (uintptr_t)trial_value(record, event, "pointer") == (uintptr_t)path;
}
