/*
 * errands.c - exact amounts of ordinary work. Each errand takes a name of its own first, so that a
 * tracer that filters by name sees nothing of the loader.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	PAGE = 4096
};

static char bytes[16 * PAGE] __attribute__((aligned(PAGE)));

static void become(const char *name)
{
	MUST(prctl(PR_SET_NAME, name));
}

static pid_t fork_as(const char *child_name, const char *own_name)
{
	become(child_name);

	pid_t child = MUST(fork());

	if (child)
		become(own_name);
	return child;
}

/* On descriptor 3: three writes of 1,000 bytes and two reads of 500. */
static void keep_books(void)
{
	char name[] = "ledger", missing[] = "missing";
	struct stat status;

	become("clerk");
	REQUIRE(creat(name, 0600) == 3);
	for (int i = 0; i < 3; i++)
		MUST(write(3, bytes, 1000));
	close(3);
	REQUIRE(open(name, O_RDONLY) == 3);
	for (int i = 0; i < 2; i++)
		MUST(read(3, bytes, 500));
	MUST(syscall(SYS_fstat, 3, &status));
	close(3);
	MUST(stat(name, &status));
	for (int i = 0; i < 5; i++)
		REQUIRE(open(missing, O_RDONLY) < 0);
	for (int i = 0; i < 40; i++)
		getpgid(0);
}

static void kill_child(void)
{
	pid_t child = fork_as("victim", "killer");

	if (!child)
		pause();
	MUST(kill(child, SIGTERM));
	MUST(waitpid(child, NULL, 0));
}

/* A child that has 200 ms of CPU time. */
static void burn(void)
{
	if (!fork_as("burner", "errands")) {
		while (clock() < CLOCKS_PER_SEC / 5)
			for (volatile int i = 0; i < 100000; i++)
				;
		_exit(0);
	}
	MUST(wait(NULL));
}

/* Memory, or with a descriptor the start of that file as code. Each page takes a fault of its own.
 */
static char *map_pages(long count, int fd, long first)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | (fd < 0 ? PROT_WRITE : PROT_EXEC),
			   MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, first * PAGE);

	REQUIRE(pages != MAP_FAILED);
	madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
	madvise(pages, count * PAGE, MADV_RANDOM);
	return pages;
}

static void touch(const char *name, volatile char *pages, long count)
{
	become(name);
	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
	become("errands");
}

static void run_office(long unused)
{
	(void)unused;
	closefrom(3);
	memset(bytes, 'x', sizeof(bytes));
	/* The first time brings in the code. */
	touch("errands", map_pages(1, -1, 0), 1);
	touch("toucher", map_pages(200, -1, 0), 200);
	keep_books();
	kill_child();
	burn();
}

/* In the file `data`: four adjacent reads of 8 KiB from the start, and a write of 4 KiB at 512. */
static void use_file(long unused)
{
	int fd = MUST(open("data", O_RDWR | O_DIRECT));

	(void)unused;
	become("filer");
	for (long i = 0; i < 4; i++)
		MUST(pread(fd, bytes, 2 * PAGE, i * 2 * PAGE));
	MUST(pwrite(fd, bytes, PAGE, 512 * 1024L));
}

/* Reads 64 pages of the blank disk four times, the first time from the disk, and dirties 8. */
static void use_cache(long unused)
{
	int fd = MUST(open("/dev/vda", O_RDWR));

	(void)unused;
	REQUIRE(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	REQUIRE(!posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
	become("cacher");
	for (long i = 0; i < 4L * 16; i++)
		MUST(pread(fd, bytes, 4L * PAGE, i % 16 * 4 * PAGE));
	MUST(pwrite(fd, bytes, 8L * PAGE, 0));
	become("errands");
}

/* Pages: 200 are new, 16 of them go to swap and back, 4 of code come in, and 16 and 8 of data. */
static void page(long unused)
{
	int fd = MUST(open("/dev/vda", O_RDWR | O_DIRECT));
	volatile char *code[4];
	char *memory = map_pages(200, -1, 0);

	(void)unused;
	/* Newer kernels read the whole of a program's mapping at its first fault. */
	for (long i = 0; i < 4; i++)
		code[i] = map_pages(1, fd, 2 * i);
	move_to_cpu(0);
	MUST(pread(fd, bytes, sizeof(bytes), 0));
	MUST(pwrite(fd, bytes, PAGE, 0));
	touch("errands", map_pages(1, -1, 0), 1);
	touch("pager", memory, 200);
	become("pager");
	MUST(pread(fd, bytes, 16L * PAGE, 0));
	MUST(pwrite(fd, bytes, 8L * PAGE, 0));
	for (long i = 0; i < 4; i++)
		(void)*code[i];
	MUST(madvise(memory, 16L * PAGE, MADV_PAGEOUT));
	touch("pager", memory, 16);
}

static void *count_under_lock(void *count)
{
	static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;

	for (long i = 0; i < *(long *)count; i++) {
		pthread_mutex_lock(&tally_lock);
		for (volatile int j = 0; j < 20000; j++)
			;
		pthread_mutex_unlock(&tally_lock);
	}
	return NULL;
}

/* For each line of input, two threads take one mutex that many times each; then a line goes out. */
static void contend(long count)
{
	while (getchar() != EOF) {
		pthread_t other;

		REQUIRE(!pthread_create(&other, NULL, count_under_lock, &count));
		count_under_lock(&count);
		pthread_join(other, NULL);
		MUST(write(1, "\n", 1));
	}
}

static void serve(int listener)
{
	for (int peer; (peer = accept(listener, NULL, NULL)) >= 0; close(peer)) {
		MUST(read(peer, bytes, PAGE));
		usleep(50000);
		MUST(write(peer, "ok", 2));
	}
}

/* Three GETs, two POSTs and a HEAD over a socket file. Each is answered after 50 ms. */
static void browse(long unused)
{
	static const char *const methods[] = { "GET", "GET", "GET", "POST", "POST", "HEAD", NULL };
	struct sockaddr_un address = { AF_UNIX, "web" };
	int listener = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
	pid_t server;

	(void)unused;
	MUST(bind(listener, (struct sockaddr *)&address, sizeof(address)));
	MUST(listen(listener, 1));
	server = fork_as("httpd", "mozilla-bin");
	if (!server)
		serve(listener);
	for (const char *const *method = methods; *method; method++) {
		int fd = MUST(socket(AF_UNIX, SOCK_STREAM, 0));

		MUST(connect(fd, (struct sockaddr *)&address, sizeof(address)));
		MUST(write(
			fd, bytes,
			sprintf(bytes, "%s http://www.example.org/a HTTP/1.0\r\n\r\n", *method)));
		MUST(read(fd, bytes, 2));
		close(fd);
	}
	MUST(kill(server, SIGKILL));
	MUST(wait(NULL));
	MUST(unlink(address.sun_path));
}

/* Reads that many bytes of standard input, one at a time. */
static void type(long count)
{
	char key = 0;

	become("typist");
	while (count--)
		MUST(read(0, &key, 1));
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "office", run_office }, { "file", use_file },
					     { "cache", use_cache },   { "page", page },
					     { "contend", contend },   { "browse", browse },
					     { "type", type },	       { 0 } };

	return run_mode(modes, argc, argv);
}
