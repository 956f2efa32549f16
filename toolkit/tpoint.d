#pragma tool summary Show each firing of a tracepoint, with its fields
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -s STACKS print the kernel stack
#pragma tool flag -l LIST:listing list the tracepoints that match
#pragma tool flag -v FORMATS:formats list their fields too
#pragma tool always -H
#pragma tool operand SYSTEM:string the tracepoint's system, such as sched
#pragma tool operand EVENT:string its name, such as sched_switch
#pragma tool operand FILTER:condition= a D predicate, such as 'args->prev_pid == 1'
#pragma tool note Overhead: an event for every firing.

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID) && FILTER;
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;

BEGIN { printf("%16s-%-7s %5s %14s  EVENT\n", "TASK", "TID", "CPU", "TIME"); }

sdt:$1::$2
/is_watched/
{
	this->execname = name_if_known;
	printf("%16S-%-7d [%03d] %7d.%06d: %s\n", this->execname, tid, cpu, time_s, and_us, probename);
	print(args);
	if (STACKS)
		stack();
}
