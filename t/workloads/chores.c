/* chores.c - a little of everything that the tools report, under the name "chores". */
#include <fcntl.h>
#include <signal.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAGE = 4096
};

/* Strings on the stack are in a page that has been touched. */
static void use_files(long unused)
{
	char name[] = "odd\n\033[1mname", missing[] = "missing", bytes[3000] = { 0 };
	int fd = MUST(open(name, O_RDWR | O_CREAT, 0600));
	struct stat status;
	pid_t child;

	(void)unused;
	MUST(write(fd, bytes, 3000));
	MUST(writev(fd, &(struct iovec){ bytes, 100 }, 1));
	MUST(pread(fd, bytes, 700, 0));
	MUST(stat(name, &status));
	REQUIRE(stat(missing, &status) < 0);
	for (int i = 0; i < 3; i++)
		REQUIRE(open(missing, O_RDONLY) < 0);
	for (int i = 0; i < 40; i++)
		getpgid(0);
	child = MUST(fork());
	if (!child)
		pause();
	usleep(200000);
	MUST(kill(child, SIGTERM));
	MUST(waitpid(child, NULL, 0));
	REQUIRE(kill(child, 0) < 0);
	printf("%d\n", child);
	exit(7);
}

/* Four adjacent writes of 8 KiB from sector 2048, and a read of 4 KiB that is 1024 sectors on. */
static void use_disk(long unused)
{
	static char bytes[2 * PAGE] __attribute__((aligned(PAGE)));
	int fd = MUST(open("/dev/vda", O_RDWR | O_DIRECT));

	(void)unused;
	for (long i = 0; i < 4; i++)
		MUST(pwrite(fd, bytes, sizeof(bytes), (2048 + 16 * i) * 512));
	MUST(pread(fd, bytes, PAGE, (2048 + 64 + 1024) * 512L));
}

/* Sleeps that many times, for over 20 ms even where the kernel counts the time in jiffies. */
static void nap(long times)
{
	const struct timespec length = { .tv_nsec = 25000000 };
	int set = semget(IPC_PRIVATE, 1, 0600);
	sigset_t none;

	sigemptyset(&none);
	getpgid(times);
	/* A small kernel has no semaphores. */
	while (times--)
		if (set < 0)
			sigtimedwait(&none, NULL, &length);
		else
			semtimedop(set, &(struct sembuf){ .sem_op = -1 }, 1, &length);
	REQUIRE(set < 0 || semctl(set, 0, IPC_RMID) == 0);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "files", use_files }, { "disk", use_disk }, { "nap", nap }, { 0 }
	};

	return run_mode(modes, argc, argv);
}
