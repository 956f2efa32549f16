/*
 * sample.c - the workload in examples/sample.dat.
 *
 *   process "reader":  210 reads of /dev/zero: 10 of 64 bytes, 20 of 128, and so on to 60 of 2048
 *   process "seeker":  25 openat calls that fail with ENOENT; then it execs this program to exit
 *   thread "writer":   100 writes of 100 bytes to /dev/null, with a sleep after every tenth
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int condition)
{
	if (!condition)
		abort();
}

static void run_reader(void)
{
	char buffer[2048];
	int fd = open("/dev/zero", O_RDONLY);

	prctl(PR_SET_NAME, "reader");
	for (int size = 64, times = 10; size <= 2048; size *= 2, times += 10)
		for (int i = 0; i < times; i++)
			require(read(fd, buffer, size) == size);
	_exit(0);
}

static void run_seeker(const char *program)
{
	prctl(PR_SET_NAME, "seeker");
	for (int i = 0; i < 25; i++)
		require(open("/dev/no-such-file", O_RDONLY) < 0);
	execl(program, program, "exit", NULL);
	abort();
}

static void *run_writer(void *result)
{
	static const char bytes[100];
	int fd = open("/dev/null", O_WRONLY);

	prctl(PR_SET_NAME, "writer");
	for (int i = 1; i <= 100; i++) {
		require(write(fd, bytes, sizeof(bytes)) == sizeof(bytes));
		if (i % 10 == 0)
			usleep(5000);
	}
	return result;
}

int main(int argc, char **argv)
{
	pthread_t writer;
	int status;

	if (argc > 1)
		return 0;
	if (fork() == 0)
		run_reader();
	if (fork() == 0)
		run_seeker(argv[0]);
	require(pthread_create(&writer, NULL, run_writer, NULL) == 0);
	pthread_join(writer, NULL);
	while (wait(&status) > 0)
		require(status == 0);
	return 0;
}
