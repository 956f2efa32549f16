/* A server that answers one query for each line of its input. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>

#include "desk.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void say(int level, const char *text)
{
	if (pthread_mutex_trylock(&lock) == 0) {
		dprintf(level, "%s\n", text);
		pthread_mutex_unlock(&lock);
	}
}

static void answer_query(const char *line)
{
	char *copy = malloc(77);

	snprintf(copy, 77, "%.*s", (int)strlen(line) - 1, line);
	say(2, copy);
	if (DESK_QUERY_DONE_ENABLED())
		DESK_QUERY_DONE(strlen(copy), copy);
	free(copy);
}

int main(void)
{
	char line[64];

	DESK_SESSION_START(7);
	puts("ready");
	fflush(stdout);
	for (int turn = 0; fgets(line, sizeof(line), stdin); turn++) {
		DTRACE_PROBE1(desk, turn, turn);
		answer_query(line);
	}
	return 0;
}
