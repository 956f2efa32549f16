#include "backend-tracefs/engine/priority.h"

#include <sched.h>
#include <sys/resource.h>

void priority_raise(pid_t thread)
{
	if (sched_getscheduler(thread) != SCHED_OTHER || getpriority(PRIO_PROCESS, thread) != 0)
		return;
	if (sched_setscheduler(thread, SCHED_OTHER | SCHED_RESET_ON_FORK,
			       &(struct sched_param){ 0 }) == 0)
		setpriority(PRIO_PROCESS, thread, PRIO_MIN);
}
