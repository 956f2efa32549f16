/* tracecmd_loop.c - counts a trace.dat's records in time order with libtracecmd, and decodes none.
 */
#include <stdio.h>
#include <trace-cmd.h>

static int count_record(struct tracecmd_input *input, struct tep_record *record, int cpu,
			void *count)
{
	(void)input, (void)record, (void)cpu;
	++*(unsigned long long *)count;
	return 0;
}

int main(int argc, char **argv)
{
	struct tracecmd_input *input =
		argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;
	unsigned long long count = 0;

	if (!input || tracecmd_iterate_events(input, NULL, 0, count_record, &count) < 0) {
		fprintf(stderr, "usage: tracecmd_loop TRACE.DAT, which must be readable\n");
		return 1;
	}
	printf("%llu\n", count);
	tracecmd_close(input);
	return 0;
}
