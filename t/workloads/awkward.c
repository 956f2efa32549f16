/*
 * awkward.c - makes events whose text is hard to read back: system calls on strings that look like
 * more arguments, a renamed thread, each kind of sleep, and a write of zeroes to /dev/vda.
 *
 * Strings lie at fixed addresses, so a test knows every argument. $1 is a tracing_on file;
 * with no $1 it is the child, which stops itself.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAGE = 4096,
	STRINGS = 0x10000000,
	STRING_ROOM = 0x100,
	NO_FILE = 99,
};

static char *page;

static char *place(size_t slot, const char *text)
{
	return memcpy(page + slot * STRING_ROOM, text, strlen(text) + 1);
}

static void make_calls(void)
{
	const char *long_name = "/none/0123456789012345678901234567890123456789"
				"0123456789012345678901234567890123456789";

	syscall(SYS_openat, (long)AT_FDCWD, place(0, "/none/plain"), O_RDONLY, 0);
	syscall(SYS_openat, 10, place(0, "/none/a\", flags: O_RDWR) \"b"),
		O_WRONLY | O_CREAT | O_TRUNC, 0644);
	syscall(SYS_openat, 10, place(0, long_name), O_RDWR | O_SYNC | O_CLOEXEC, 0);
	syscall(SYS_openat, 10, 16, O_PATH, 0);
	syscall(SYS_openat, 10, place(0, "/none"), O_DIRECTORY | O_NOFOLLOW | O_DIRECT, 0);
	syscall(SYS_openat, 10, page, O_TMPFILE | O_WRONLY | O_RDWR, 0600);
	syscall(SYS_mkdirat, 10, place(0, "/none/(a, b)\n\t\351\\"), 0700);
	syscall(SYS_mkdirat, 10, place(0, "/none/a\", mode: 7 \""), 0700);
	syscall(SYS_renameat2, 10, place(0, "/none/\"a\""), 11, place(1, ""), 1);
	syscall(SYS_mount, place(0, "a b"), place(1, "/none"), place(2, "c,d"), 16, 0);
	syscall(SYS_write, NO_FILE, place(0, "a\", count: 1)\n"), 14);
	syscall(SYS_write, NO_FILE, place(0, long_name), strlen(long_name));
	syscall(SYS_write, NO_FILE, place(0, "\1\2"), 2);
	syscall(SYS_write, NO_FILE, 16, 5);
	syscall(SYS_write, NO_FILE, page, 0);
	syscall(SYS_sethostname, place(0, "a b\"c"), 5);
	syscall(SYS_futex, place(0, "abc"), FUTEX_WAKE_PRIVATE, 12, 0, 0, 0);
	syscall(SYS_futex, page, FUTEX_WAIT_BITSET, 12, page + PAGE / 2, 0, 16);
}

static void make_block_requests(int disk)
{
	uint64_t range[] = { 4 * (uint64_t)PAGE, 2 * (uint64_t)PAGE };

	MUST(pwrite(disk, page, PAGE, PAGE));
	MUST(pread(disk, page, PAGE, 2 * (off_t)PAGE));
	MUST(ioctl(disk, BLKZEROOUT, range));
}

static void *wait_for(void *barrier)
{
	pthread_barrier_wait(barrier);
	return NULL;
}

static void rename_another_thread(void)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	REQUIRE(pthread_create(&thread, NULL, wait_for, &barrier) == 0);
	REQUIRE(pthread_setname_np(thread, "a pid=1 b") == 0);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

static void stop_and_kill_a_child(void)
{
	pid_t child = MUST(fork());

	if (!child)
		MUST(execl("/proc/self/exe", "awkward", NULL));
	MUST(waitpid(child, NULL, WUNTRACED));
	MUST(kill(child, SIGKILL));
	MUST(waitpid(child, NULL, 0));
}

int main(int argc, char **argv)
{
	if (argc == 1)
		return raise(SIGSTOP);

	int tracing_on = MUST(open(argv[1], O_WRONLY));
	int disk = MUST(open("/dev/vda", O_RDWR | O_DIRECT));

	page = mmap((void *)STRINGS, PAGE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	REQUIRE(page != MAP_FAILED);
	move_to_cpu(0);
	MUST(pwrite(tracing_on, "1", 1, 0));
	make_calls();
	make_block_requests(disk);
	rename_another_thread();
	stop_and_kill_a_child();
	move_to_cpu(1);
	usleep(50000);
	MUST(pwrite(tracing_on, "0", 1, 0));
	return 0;
}
