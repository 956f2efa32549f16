/* file_operations.c - does each thing that fsinfo has a probe for, in the current folder. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "t/workloads/workload.h"

static void transfer(int fd)
{
	char bytes[100] = "";
	struct iovec halves[] = { { bytes, 10 }, { bytes, 20 } };

	MUST(write(fd, bytes, 100));
	MUST(writev(fd, halves, 2));
	MUST(pwrite(fd, bytes, 7, 1000));
	MUST(pread(fd, bytes, 100, 990));
	MUST(readv(fd, halves, 2));
	MUST(read(fd, bytes, 5));
	REQUIRE(read(fd, NULL, 0) == 0);
	REQUIRE(pwrite(fd, bytes, 1, __LONG_MAX__) < 0);
}

static void use_file(void)
{
	int fd = MUST(open("d/f", O_CREAT | O_RDWR, 0600)), waiting;
	struct stat status;

	transfer(fd);
	MUST(fstat(fd, &status));
	MUST(fchmod(fd, 0640));
	MUST(ioctl(fd, FIONREAD, &waiting));
	MUST(fallocate(fd, 0, 0, 8192));
	MUST((long)mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0));
	MUST(close(fd));
}

static void use_names(void)
{
	char bytes[256];
	int folder = MUST(open("d", O_RDONLY));

	MUST(renameat(folder, "f", folder, "g"));
	MUST(linkat(folder, "g", folder, "hard", 0));
	MUST(symlinkat("g", folder, "soft"));
	MUST(readlinkat(folder, "soft", bytes, sizeof(bytes)));
	MUST(getdents64(folder, bytes, sizeof(bytes)));
	MUST(unlinkat(folder, "g", 0));
	MUST(mkdirat(folder, "e", 0700));
	MUST(unlinkat(folder, "e", AT_REMOVEDIR));
	/* Its exit closes the folder. */
}

int main(void)
{
	MUST(mkdir("d", 0700));
	use_file();
	use_names();
	return 0;
}
