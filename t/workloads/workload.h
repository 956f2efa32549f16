/* workload.h - a workload is a table of modes, each with one number: `NAME MODE [N]`. */
#pragma once

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mode {
	const char *name;
	void (*run)(long number);
};

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), abort()))

static inline long checked_result(long result, const char *call)
{
	if (result < 0) {
		perror(call);
		abort();
	}
	return result;
}

/* The result of a call that must not fail. */
#define MUST(call) checked_result(call, #call)

static inline void move_to_cpu(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	REQUIRE(sched_setaffinity(0, sizeof(only), &only) == 0);
}

/* The table ends with a blank row. */
static inline int run_mode(const struct mode *modes, int argc, char **argv)
{
	for (; argc > 1 && modes->name; modes++) {
		if (!strcmp(modes->name, argv[1])) {
			modes->run(argc > 2 ? strtol(argv[2], NULL, 0) : 0);
			return 0;
		}
	}
	fprintf(stderr, "%s: no such mode\n", argv[0]);
	return 2;
}
