/* odd_calls.c - system calls that are easy to misname, miscount or miss. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PORT = 7301,
	FILE_SIZE = 4000
};

/* Seven calls of sendfile and three of umount2, which all fail. */
static void aliases(long unused)
{
	for (int i = 0; i < 7; i++)
		sendfile(-1, -1, NULL, unused);
	for (int i = 0; i < 3; i++)
		syscall(SYS_umount2, "/no/such/mount", 0);
}

/* The second struct is in a page that the process has not touched. */
static void open_how(long unused)
{
	struct open_how how = { O_WRONLY | O_CREAT, .mode = 0640 };
	int fd = MUST(memfd_create("how", unused));

	syscall(SYS_openat2, AT_FDCWD, "/no/such/first", &how, sizeof(how));
	how = (struct open_how){ O_RDWR | O_CREAT, .mode = 0604 };
	MUST(write(fd, &how, sizeof(how)));
	syscall(SYS_openat2, AT_FDCWD, "/no/such/second",
		mmap(NULL, sizeof(how), PROT_READ, MAP_PRIVATE, fd, 0), sizeof(how));
	syscall(SYS_openat, AT_FDCWD, "/no/such/third", O_WRONLY | O_CREAT | O_EXCL, 0600);
}

static void *do_nothing(void *result)
{
	return result;
}

static void in_thread(void *(*run)(void *))
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
}

static void end_child(long child)
{
	if (!child)
		_exit(0);
	MUST(waitpid((pid_t)child, NULL, 0));
}

/* A process by clone and one by clone3; a thread; and a thread and a process that cannot be made.
 */
static void clones(long unused)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD };

	end_child(MUST(fork()));
	end_child(MUST(syscall(SYS_clone3, &arguments, sizeof(arguments))));
	in_thread(do_nothing);
	REQUIRE(syscall(SYS_clone, CLONE_THREAD, unused, 0, 0, 0) < 0);
	REQUIRE(syscall(SYS_clone, CLONE_SIGHAND, unused, 0, 0, 0) < 0);
}

#ifdef __x86_64__
static long call_32(long number, long first, long second, long third)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory", "r8", "r9", "r10", "r11");
	return number;
}

/* 19 is lseek for 32 bits, and readv for 64. The upper half of a register is no part of the call.
 */
static void int_0x80(long count)
{
	while (count--) {
		call_32(19, 777 | 1L << 40, 5, 0);
		syscall(SYS_readv, 778, NULL, 0);
	}
}
#endif

static void *open_renamed(void *result)
{
	prctl(PR_SET_NAME, "renamed");
	REQUIRE(open("/no/such/file", O_RDONLY) < 0);
	return result;
}

static void renamed_thread(long unused)
{
	(void)unused;
	in_thread(open_renamed);
}

static void connect_to_self(int ends[2])
{
	struct sockaddr_in address = { AF_INET, htons(PORT),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));

	MUST(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	MUST(bind(listener, (struct sockaddr *)&address, sizeof(address)));
	MUST(listen(listener, 1));
	ends[0] = MUST(socket(AF_INET, SOCK_STREAM, 0));
	MUST(connect(ends[0], (struct sockaddr *)&address, sizeof(address)));
	ends[1] = MUST(accept(listener, NULL, NULL));
}

static void move_messages(const int ends[2])
{
	char bytes[100] = "";
	struct iovec parts[] = { { bytes, 11 }, { bytes, 12 }, { bytes, 13 } };
	struct mmsghdr messages[3] = { 0 };

	for (int i = 0; i < 3; i++)
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &parts[i], .msg_iovlen = 1 };
	REQUIRE(send(ends[0], bytes, 10, 0) == 10);
	REQUIRE(sendmsg(ends[0], &messages[0].msg_hdr, 0) == 11);
	REQUIRE(sendmmsg(ends[0], messages + 1, 2, 0) == 2);
	REQUIRE(recv(ends[1], bytes, 10, MSG_WAITALL) == 10);
	REQUIRE(recvmsg(ends[1], &messages[0].msg_hdr, MSG_WAITALL) == 11);
	REQUIRE(recvmmsg(ends[1], messages + 1, 2, MSG_WAITALL, NULL) == 2);
}

/* Between the files "from" and "to" in the current folder, a pipe and a TCP connection. */
static void transfers(long unused)
{
	int from = MUST(open("from", O_CREAT | O_RDWR, 0600));
	int to = MUST(open("to", O_CREAT | O_RDWR, 0600));
	int pipes[2], ends[2];

	MUST(ftruncate(from, FILE_SIZE));
	MUST(pipe(pipes));
	connect_to_self(ends);
	REQUIRE(copy_file_range(from, NULL, to, &(off_t){ 50 }, 100, unused) == 100);
	REQUIRE(sendfile(to, from, NULL, 200) == 200);
	REQUIRE(sendfile(pipes[1], from, &(off_t){ 1000 }, 300) == 300);
	REQUIRE(splice(pipes[0], NULL, to, NULL, 300, 0) == 300);
	REQUIRE(sendfile(ends[0], from, NULL, 400) == 400);
	REQUIRE(splice(ends[1], NULL, pipes[1], NULL, 400, 0) == 400);
	move_messages(ends);
}

/* Processes that each call getppid, and do no more. */
static void churn(long count)
{
	while (count--) {
		pid_t child = fork();

		if (!child)
			getppid();
		end_child(MUST(child));
		in_thread(do_nothing);
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "aliases", aliases },
		{ "open-how", open_how },
		{ "clones", clones },
#ifdef __x86_64__
		{ "int-0x80", int_0x80 },
#endif
		{ "renamed-thread", renamed_thread },
		{ "transfers", transfers },
		{ "churn", churn },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}
