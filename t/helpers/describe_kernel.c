/* Prints the running kernel's features, functions and members, for t/kernels/save. */
#include "backend-tracefs/system/live_system.h"
#include "t/unit/described_system.h"

int main(void)
{
	struct options options;

	options_init(&options);

	struct system *system = live_system_create(&options);

	describe_system(system, stdout);
	system_free(system);
	return fflush(stdout) != 0;
}
