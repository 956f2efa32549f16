#pragma tool summary Show each firing of a tracepoint, with its fields
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -s STACKS print the kernel stack
#pragma tool operand SYSTEM:string the tracepoint's system, such as sched
#pragma tool operand EVENT:string its name, such as sched_switch
#pragma tool note dtracefs -lP sdt lists them. Overhead: an event for every firing.

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);

BEGIN { printf("%16s-%-7s %5s %14s  EVENT\n", "TASK", "TID", "CPU", "TIME"); }

sdt:$1::$2
/is_watched/
{
	printf("%16S-%-7d [%03d] %7d.%06d: %s\n", execname, tid, cpu, timestamp / 1000000000,
	    timestamp / 1000 % 1000000, probename);
	print(args);
	if (STACKS)
		stack();
}
