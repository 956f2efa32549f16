#include "backend-tracefs/offline/input/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int open_temporary_file(struct diag *diag)
{
	autofree char *path = xasprintf("%s/dtracefs-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return diag_errno(diag, "cannot make a temporary file in %s (set TMPDIR)",
				  temporary_folder());
	unlink(path);
	return fd;
}

int write_temporary_file(int fd, const void *bytes, size_t size, uint64_t offset, struct diag *diag)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, offset + done);

		if (count < 0)
			return diag_errno(diag, "cannot write a temporary file in %s (set TMPDIR)",
					  temporary_folder());
		done += count;
	}
	return 0;
}
