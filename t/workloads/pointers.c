/* pointers.c - system calls whose pointers are awkward to follow. Each uses descriptor 777. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "t/workloads/seeded.h"
#include "t/workloads/workload.h"

enum {
	MARK_FD = 777,
	PAGE = 4096,
	LONG_PATH = 5000
};

static void open_marked(const char *path)
{
	syscall(SYS_openat, MARK_FD, path, O_RDONLY, 0);
}

/* The end of a page that no page follows. */
static char *end_of_memory(void)
{
	char *pages =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(pages != MAP_FAILED && munmap(pages + PAGE, PAGE) == 0);
	return pages + PAGE;
}

static const char *untouched(const char *text)
{
	int fd = memfd_create("text", 0);

	REQUIRE(write(fd, text, strlen(text) + 1) > 0);
	return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void paths(long unused)
{
	char text[LONG_PATH + 1] = "first";
	char *end = end_of_memory();

	open_marked(text + unused);
	memset(text, 'x', LONG_PATH);
	open_marked(text);
	text[0] = '\0';
	open_marked(text);
	open_marked(memcpy(end - sizeof("last"), "last", sizeof("last")));
	open_marked(NULL);
	open_marked(end);
	open_marked(untouched("untouched"));
}

/* Lengths at which a path is copied in another way, or loses its record. */
static size_t awkward_length(unsigned short state[3])
{
	static const size_t edges[] = { 8, 200, 256, 1024, 4032, 4048, 4064, 4096 };

	return pick(state, 4) ? PICK(state, edges) + pick(state, 17) - 8 : pick(state, LONG_PATH);
}

/* Random paths, each given to two calls. It lists them in the file "paths". */
static void random_paths(long count)
{
	static char space[LONG_PATH + PAGE];
	unsigned short state[3] = { 0 };
	FILE *list = fopen("paths", "w");

	for (long i = 0; list && i < count; i++) {
		char *path = space + pick(state, PAGE);
		size_t length = awkward_length(state);

		for (size_t at = 0; at < length; at++)
			path[at] = "ab?*/"[pick(state, at ? 5 : 2)];
		path[length] = '\0';
		open_marked(path);
		syscall(SYS_faccessat, MARK_FD, path, F_OK);
		fprintf(list, "%s\n", path);
	}
	REQUIRE(list && fclose(list) == 0);
}

static void untouched_path(long length)
{
	char text[PAGE] = "";

	open_marked(untouched(memset(text, 'x', length % PAGE)));
}

/* Each is written to a pipe and read back, and last comes a write that runs off its memory. */
static void buffers(long unused)
{
	static const char *const texts[] = { "alpha", "be", "gamma delta" };
	char buffer[64], *end = end_of_memory();
	int ends[2];

	REQUIRE(pipe(ends) == 0 && dup2(ends[0], MARK_FD) == MARK_FD);
	for (long i = unused; i < 3; i++) {
		struct iovec vector = { memcpy(buffer, texts[i], strlen(texts[i])),
					strlen(texts[i]) };

		REQUIRE(dup2(ends[1], MARK_FD + 1) > 0 && writev(MARK_FD + 1, &vector, 1) > 0);
		memset(buffer, '#', sizeof(buffer));
		REQUIRE(read(MARK_FD, buffer, sizeof(buffer)) > 0);
	}
	syscall(SYS_write, MARK_FD, memset(end - 16, 0, 16), 16);
	syscall(SYS_write, MARK_FD, end - 8, 16);
}

/* A kernel string of 4,095 bytes is too long for a record. */
static void long_names(long unused)
{
	char text[PAGE] = "";

	memset(text, 'x', sizeof(text) - 1);
	for (long i = unused; i < 3; i++) {
		char name[] = { 'a' + i, '\0' };

		syscall(SYS_openat, MARK_FD + i, name, O_RDONLY, 0);
		syscall(SYS_openat, MARK_FD, text, O_RDONLY, 0);
	}
}

/* Only the kernel ever reads the last argument, the environment and its array. */
static void untouched_exec(long unused)
{
	int fd = memfd_create("array", 0);
	const char *environment[] = { untouched("NAME=value"), NULL };
	const char *arguments[] = { "true", "", untouched("untouched"), NULL };

	REQUIRE(write(fd, environment, sizeof(environment)) > 0);
	MUST(syscall(SYS_execve, untouched("/bin/true"), arguments + unused,
		     mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0)));
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { { "paths", paths },
					     { "random-paths", random_paths },
					     { "untouched-path", untouched_path },
					     { "buffers", buffers },
					     { "long-names", long_names },
					     { "exec", untouched_exec },
					     { 0 } };

	return run_mode(modes, argc, argv);
}
