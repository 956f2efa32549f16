/* storefront.c - a server that forks for each path that it reads. /report waits for a slow helper.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "t/workloads/workload.h"

enum {
	WAREHOUSE_MICROSECONDS = 300000
};

struct request {
	int number;
	const char *path;
};

__attribute__((noinline)) static int ask_warehouse(void)
{
	int ends[2];
	char answer;

	MUST(pipe(ends));
	if (!MUST(fork())) {
		usleep(WAREHOUSE_MICROSECONDS);
		_exit(write(ends[1], "0", 1) != 1);
	}
	MUST(read(ends[0], &answer, 1));
	return answer - '0';
}

__attribute__((noinline)) int serve(const struct request *request);

int serve(const struct request *request)
{
	return strcmp(request->path, "/report") ? 0 : 2 * ask_warehouse();
}

int main(void)
{
	char path[BUFSIZ];

	for (int number = 0; fgets(path, sizeof(path), stdin); number++) {
		path[strcspn(path, "\n")] = '\0';

		pid_t child = MUST(fork());

		if (!child)
			_exit(serve(&(struct request){ number, path }));
		MUST(waitpid(child, NULL, 0));
		MUST(write(STDOUT_FILENO, "\n", 1));
	}
	return 0;
}
