/* activity.c - known amounts of reading, faulting, paging and waiting for kernel locks. */
#include <fcntl.h>
#include <linux/membarrier.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAGE = 4096,
	MARK_FD = 777,
	HOLD_MILLISECONDS = 200
};

/* A test sees lseek(777, number), and counts until the next one. */
static void mark(long number)
{
	lseek(MARK_FD, number, SEEK_SET);
}

static char *map_pages(long count, int flags, int fd)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);

	REQUIRE(pages != MAP_FAILED);
	return pages;
}

/* 4 reads of 170 bytes in all, and 3 writes of 170. */
static void transfer(void)
{
	char bytes[100] = { 0 };
	struct iovec halves[] = { { bytes, 20 }, { bytes, 30 } };
	int fd = memfd_create("transfer", 0);

	REQUIRE(write(fd, bytes, 100) + writev(fd, halves, 2) + pwrite(fd, bytes, 20, 0) == 170);
	lseek(fd, 0, SEEK_SET);
	REQUIRE(read(fd, bytes, 100) + readv(fd, halves, 2) + pread(fd, bytes, 20, 0) == 170);
	REQUIRE(read(fd, NULL, 0) == 0);
}

static void spawn(void)
{
	for (int i = 0; i < 2; i++)
		if (!fork())
			_exit(0);
	/* The C library does this with vfork. */
	REQUIRE(system(":") == 0);
	while (wait(NULL) > 0)
		;
}

static void touch(volatile char *pages, long count)
{
	madvise((char *)pages, count * PAGE, MADV_RANDOM);
	madvise((char *)pages, count * PAGE, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

/* 16 pages of the blank disk come in one by one, and go out again. */
static void page(void)
{
	char *pages = map_pages(16, MAP_SHARED, open("/dev/vda", O_RDWR));

	touch(pages, 16);
	memset(pages, 0, 16 * PAGE);
	msync(pages, 16 * PAGE, MS_SYNC);
}

static void *spin(void *is_running)
{
	move_to_cpu(1);
	for (*(atomic_int *)is_running = 1; *(atomic_int *)is_running;)
		;
	return NULL;
}

static void interrupt_other_cpu(void)
{
	atomic_int is_running = 0;
	pthread_t spinner;

	REQUIRE(!syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0));
	pthread_create(&spinner, NULL, spin, &is_running);
	while (!is_running)
		sched_yield();
	for (int i = 0; i < 50; i++) {
		syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
		poll(NULL, 0, 2);
	}
	is_running = 0;
	pthread_join(spinner, NULL);
}

__attribute__((noinline)) static long faults_of_touching(int part, char *memory, long pages)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	mark(part);
	touch(memory, pages);
	mark(0);
	getrusage(RUSAGE_THREAD, &after);
	return after.ru_minflt - before.ru_minflt;
}

static void count(long pages)
{
	char *memory = map_pages(pages, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	move_to_cpu(0);
	mark(1);
	transfer();
	mark(2);
	spawn();
	mark(3);
	page();
	mark(0);
	/* A fork has write-protected the stack, which could fault just outside the marks. */
	faults_of_touching(0, memory, 0);

	long faults = faults_of_touching(4, memory, pages);

	mark(5);
	interrupt_other_cpu();
	mark(0);
	printf("faults %ld\n", faults);
}

struct caller {
	pthread_t thread;
	atomic_int tid;
	void (*call)(const struct caller *caller);
	int fd;
	char *bytes;
	long repeats;
};

static void *run_caller(void *argument)
{
	struct caller *caller = argument;

	caller->tid = gettid();
	caller->call(caller);
	return NULL;
}

static void start_caller(struct caller *caller, const char *name)
{
	pthread_setname_np(pthread_self(), name);
	REQUIRE(pthread_create(&caller->thread, NULL, run_caller, caller) == 0);
	pthread_setname_np(pthread_self(), "activity");
}

static void write_byte(const struct caller *caller)
{
	REQUIRE(write(caller->fd, caller->bytes, 1) == 1);
}

static void overwrite_byte(const struct caller *caller)
{
	REQUIRE(pwrite(caller->fd, caller->bytes, 1, 0) == 1);
}

/* `state` is as the thread's stat file has it, after the name. */
static void wait_for_state(const struct caller *caller, const char *state)
{
	char path[64], status[256] = "";

	while (!strstr(status, state) && !poll(NULL, 0, 5)) {
		snprintf(path, sizeof(path), "/proc/self/task/%d/stat", caller->tid);

		int fd = open(path, O_RDONLY);

		if (fd >= 0)
			REQUIRE(read(fd, status, sizeof(status) - 1) > 0 && !close(fd));
	}
}

/* The holder takes a lock and then faults on a page, which we withhold while the waiter waits. */
static void block(struct caller holder, struct caller waiter, const char *name)
{
	int faults = syscall(SYS_userfaultfd, 0);
	struct uffd_msg fault;

	holder.bytes = map_pages(1, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	waiter.bytes = "x";

	struct uffdio_range range = { (uintptr_t)holder.bytes, PAGE };

	REQUIRE(!ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	REQUIRE(!ioctl(faults, UFFDIO_REGISTER,
		       &(struct uffdio_register){ range, .mode = UFFDIO_REGISTER_MODE_MISSING }));
	start_caller(&holder, "holder");
	REQUIRE(read(faults, &fault, sizeof(fault)) == sizeof(fault));
	start_caller(&waiter, name);
	wait_for_state(&waiter, ") D ");
	poll(NULL, 0, HOLD_MILLISECONDS);
	REQUIRE(!ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){ .range = range }));
	pthread_join(holder.thread, NULL);
	pthread_join(waiter.thread, NULL);
}

/* Takes the spinlock of an eventfd, and the lock of the task list for writing. */
static void hammer(const struct caller *caller)
{
	move_to_cpu(*caller->bytes);
	for (long i = 0; i < caller->repeats; i++) {
		eventfd_write(caller->fd, 1);
		setpgid(0, getpgrp());
	}
}

static void contend(long repeats)
{
	int pipe_fds[2], file = memfd_create("locked", 0), event = eventfd(0, 0);

	REQUIRE(pipe(pipe_fds) == 0);

	struct caller piper = { .call = write_byte, .fd = pipe_fds[1] };
	struct caller writer = { .call = overwrite_byte, .fd = file };
	struct caller hammers[] = { { .call = hammer, event, "\0", repeats },
				    { .call = hammer, event, "\1", repeats } };

	block(piper, piper, "piper");
	block(writer, writer, "writer");
	start_caller(&hammers[0], "hammer");
	start_caller(&hammers[1], "hammer");
	pthread_join(hammers[0].thread, NULL);
	pthread_join(hammers[1].thread, NULL);
}

static void read_byte(const struct caller *caller)
{
	char byte;

	REQUIRE(read(caller->fd, &byte, 1) < 0);
}

static void ignore(int signal_number)
{
	(void)signal_number;
}

/* A terminal's reader keeps a mutex while it waits. A second is interrupted in its wait for that.
 */
static void interrupt_wait(void)
{
	struct caller holder = { .call = read_byte, .fd = MUST(posix_openpt(O_RDWR)) };
	struct caller waiter = holder;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	start_caller(&holder, "holder");
	wait_for_state(&holder, ") S ");
	start_caller(&waiter, "waiter");
	wait_for_state(&waiter, ") S ");
	pthread_kill(waiter.thread, SIGUSR1);
	pthread_join(waiter.thread, NULL);
	pthread_kill(holder.thread, SIGUSR1);
	pthread_join(holder.thread, NULL);
}

/* After each mark, one lock is taken `repeats` times, with no wait. */
static void take_locks(long repeats)
{
	int pipe_fds[2], event = eventfd(0, 0);

	REQUIRE(pipe(pipe_fds) == 0);
	mark(1); /* the pipe's mutex */
	for (long i = 0; i < repeats; i++)
		MUST(write(pipe_fds[1], "", 1));
	mark(2); /* the eventfd's spinlock */
	for (long i = 0; i < repeats; i++)
		eventfd_write(event, 1);
	mark(3); /* the task list, for writing */
	for (long i = 0; i < repeats; i++)
		setpgid(0, getpgrp());
	mark(4); /* and for reading */
	for (long i = 0; i < repeats; i++)
		waitpid(-1, NULL, WNOHANG);
	mark(0);
	interrupt_wait();
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "count", count }, { "contend", contend }, { "locks", take_locks }, { 0 }
	};

	return run_mode(modes, argc, argv);
}
