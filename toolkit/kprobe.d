#pragma tool summary Show each entry to kernel functions, or return, with its values
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -s STACKS print the kernel stack
#pragma tool flag -e TEXT:text also print this D string, such as 'stringof(args[1]->name)'
#pragma tool flag -l LIST:listing list the probes that match
#pragma tool flag -v FORMATS:formats list the types of their arguments too
#pragma tool always -H
#pragma tool operand PATTERN:string kernel functions, as a glob
#pragma tool operand WHERE:string=entry entry or return
#pragma tool operand FILTER:condition= a D predicate, such as 'arg2 > 4096'
#pragma tool note An entry has three argument registers, and a return the result's.
#pragma tool note Overhead: an event for every call.

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID) && FILTER;
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline int64_t result = arg1;
inline string text = TEXT;

BEGIN { printf("%16s-%-7s %5s %14s  FUNCTION\n", "TASK", "TID", "CPU", "TIME"); }

fbt::$1:$2
/is_watched/
{
	printf("%16S-%-7d [%03d] %7d.%06d: %s", execname, tid, cpu, time_s, and_us, probefunc);
	if (probename == "return")
		printf(" = 0x%x", result);
	else
		printf("(0x%x, 0x%x, 0x%x)", arg0, arg1, arg2);
	printf("%s%S\n", text == "" ? "" : " ", text);
	if (STACKS)
		stack();
}
