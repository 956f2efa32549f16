#pragma tool summary Show each call of kernel functions
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -s STACKS print the kernel stack
#pragma tool always -H
#pragma tool operand PATTERN:string kernel functions, as a glob
#pragma tool note Overhead: an event for every call, so high for a wide pattern.

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;

BEGIN { printf("%16s-%-7s %5s %14s  FUNCTION\n", "TASK", "TID", "CPU", "TIME"); }

fbt::$1:entry
/is_watched/
{
	this->execname = name_if_known;
	printf("%16S-%-7d [%03d] %7d.%06d: %s\n", this->execname, tid, cpu, time_s, and_us, probefunc);
	if (STACKS)
		stack();
}
