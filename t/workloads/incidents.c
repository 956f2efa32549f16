/* incidents.c - what the tools for incidents report: a leak, a long wait, a denial and so on. */
#include <fcntl.h>
#include <netdb.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

#define KEPT_APART __attribute__((noinline))

enum {
	NOBODY = 65534,
	PAGE = 4096,
	MILLISECOND = 1000000
};

static void *volatile last_block;

KEPT_APART static void lose_names(void)
{
	last_block = malloc(100);
}

KEPT_APART static void lose_tables(void)
{
	last_block = calloc(10, 30);
}

KEPT_APART static void lose_grown(void)
{
	last_block = realloc(last_block, 100000);
}

KEPT_APART static void fail_to_grow(void)
{
	REQUIRE(!realloc(last_block, PTRDIFF_MAX));
}

KEPT_APART static void give_back(void)
{
	last_block = aligned_alloc(64, 128);
	free(last_block);
	last_block = NULL;
	last_block = realloc(last_block, 50);
	free(last_block);
}

/* So many blocks of 100 bytes and of 300, and one of 100,000 that was first of 100. */
static void leak(long count)
{
	while (count--) {
		lose_names();
		give_back();
		lose_tables();
	}
	lose_names();
	lose_grown();
	fail_to_grow();
}

/* Leaks so many, and then a new program leaks one. */
static void leak_and_exec(long count)
{
	leak(count);
	MUST(execl("/proc/self/exe", "incidents", "leak", "1", NULL));
}

/* Leaks for each byte that it reads, and answers with one. */
static void serve(long count)
{
	while (getchar() != EOF) {
		leak(count);
		MUST(write(STDOUT_FILENO, "\n", 1));
	}
}

static long long milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / MILLISECOND;
}

KEPT_APART static void spin(long length)
{
	for (long long end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + length;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		;
}

/* A child that is ready to run waits while this, at a higher priority, spins for so long. */
static void starve(long length)
{
	pid_t child;

	move_to_cpu(1);
	REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }) == 0);
	child = MUST(fork());
	if (!child)
		_exit(0);
	spin(length);
	MUST(waitpid(child, NULL, 0));
	printf("%d\n", child);
}

/* Is granted CAP_SYS_CHROOT, and then denied it. */
static void lose_rights(long unused)
{
	(void)unused;
	MUST(chroot("/"));
	MUST(setuid(NOBODY));
	REQUIRE(chroot("/") < 0);
}

/* Neither asks a server. */
static void look_up(long unused)
{
	const struct addrinfo numeric = { .ai_flags = AI_NUMERICHOST };
	char good[] = "127.0.0.1", bad[] = "no number", port[] = "80";
	struct addrinfo *found;

	(void)unused;
	REQUIRE(getaddrinfo(good, NULL, &numeric, &found) == 0);
	REQUIRE(getaddrinfo(bad, NULL, &numeric, &found) != 0);
	REQUIRE(getaddrinfo(NULL, port, &numeric, &found) == 0);
	REQUIRE(gethostbyname(good));
}

/* Writes 3,000 bytes to the file "ledger" and reads 700; then waits so long to read a FIFO. */
static void use_files(long length)
{
	char bytes[3000] = { 0 };
	int file = MUST(open("ledger", O_RDWR | O_CREAT, 0600)), ends[2];

	MUST(write(file, bytes, 3000));
	MUST(pread(file, bytes, 700, 0));
	MUST(pipe(ends));
	if (!MUST(fork())) {
		usleep(length * 1000);
		_exit(write(ends[1], bytes, 5) != 5);
	}
	MUST(read(ends[0], bytes, sizeof(bytes)));
	MUST(wait(NULL));
}

/* Under the name "orders", answers each byte that it reads, once it has had the file "stock"
 * locked. */
static void take_orders(long unused)
{
	char order;

	(void)unused;
	MUST(prctl(PR_SET_NAME, "orders"));
	while (MUST(read(STDIN_FILENO, &order, 1))) {
		int stock = MUST(open("stock", O_RDWR | O_CREAT, 0600));

		MUST(flock(stock, LOCK_EX));
		MUST(close(stock));
		MUST(write(STDOUT_FILENO, &order, 1));
	}
}

/* Touches so many megabytes. */
static void hog(long megabytes)
{
	char *memory = mmap(NULL, megabytes << 20, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED);
	for (long i = 0; i < megabytes << 20; i += PAGE)
		memory[i] = 1;
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "leak", leak },
					     { "leak-and-exec", leak_and_exec },
					     { "starve", starve },
					     { "lose-rights", lose_rights },
					     { "look-up", look_up },
					     { "files", use_files },
					     { "hog", hog },
					     { "serve", serve },
					     { "orders", take_orders },
					     { 0 } };

	return run_mode(modes, argc, argv);
}
