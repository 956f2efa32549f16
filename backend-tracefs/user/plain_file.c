#include "backend-tracefs/user/plain_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <sys/vfs.h>

#include "dcore/base/alloc.h"

static bool is_the_kernels(int handle)
{
	static const unsigned long kinds[] = { PROC_SUPER_MAGIC,   SYSFS_MAGIC,
					       TRACEFS_MAGIC,	   DEBUGFS_MAGIC,
					       SECURITYFS_MAGIC,   CGROUP_SUPER_MAGIC,
					       CGROUP2_SUPER_MAGIC };
	struct statfs system;

	if (fstatfs(handle, &system) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if ((unsigned long)system.f_type == kinds[i])
			return true;
	return false;
}

int open_plain_file(const char *path, int flags, struct stat *about)
{
	autoclose int handle = open(path, O_PATH | O_CLOEXEC | flags);

	if (handle < 0 || fstat(handle, about) < 0 || !S_ISREG(about->st_mode) ||
	    is_the_kernels(handle))
		return -1;

	autofree char *again = xasprintf("/proc/self/fd/%d", handle);

	return open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}
