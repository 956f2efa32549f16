/* process_ids.h - the values of $pid, $uid and their like. */
#pragma once

#include <stdint.h>
#include <unistd.h>

struct process_ids {
	int64_t pid, ppid, pgid, sid, uid, euid, gid, egid;
};

static inline struct process_ids process_ids_now(void)
{
	return (struct process_ids){ getpid(), getppid(), getpgid(0), getsid(0),
				     getuid(), geteuid(), getgid(),   getegid() };
}
