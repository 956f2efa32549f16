#include "backend-tracefs/tracefs/online_cpus.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>

/* The folder is made anew each time, so even a short absence between two looks shows. */
static ino_t incarnation(int cpu)
{
	autofree char *path = xasprintf("/sys/devices/system/cpu/cpu%d/topology", cpu);
	struct stat folder;

	return stat(path, &folder) == 0 ? folder.st_ino : 0;
}

void online_cpus_note(online_cpus *cpus)
{
	for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++)
		vec_push(cpus, incarnation(cpu));
}

int online_cpus_check(const online_cpus *cpus, struct diag *diag)
{
	for (int cpu = 0; cpu < (int)cpus->count; cpu++) {
		ino_t now = incarnation(cpu);

		if (now && now != cpus->items[cpu])
			return diag_fail(diag,
					 "CPU %d came online, and the kernel does not put perf "
					 "events on it: the results lack what it has run since; "
					 "start again",
					 cpu);
	}
	return 0;
}
