/* tracecmd_loop.c - counts a trace.dat's records in time order, and decodes none of them. */
#include <stdio.h>
#include <trace-cmd.h>

#include "dcore/base/alloc.h"

static int count_record(UNUSED struct tracecmd_input *input, UNUSED struct tep_record *record,
			UNUSED int cpu, void *count)
{
	++*(unsigned long long *)count;
	return 0;
}

int main(int argc, char **argv)
{
	struct tracecmd_input *input =
		argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;
	unsigned long long count = 0;

	if (!input || tracecmd_iterate_events(input, NULL, 0, count_record, &count) < 0) {
		fprintf(stderr, "usage: tracecmd_loop FILE, a trace.dat that can be read\n");
		return 1;
	}
	printf("records %llu\n", count);
	tracecmd_close(input);
	return 0;
}
