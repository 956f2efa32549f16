#include "backend-tracefs/engine/priority.h"

#include <sched.h>
#include <sys/resource.h>

void priority_raise(void)
{
	if (sched_getscheduler(0) != SCHED_OTHER || getpriority(PRIO_PROCESS, 0) != 0)
		return;
	if (sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){ 0 }) ==
	    0)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}
