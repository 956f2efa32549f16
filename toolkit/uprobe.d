#pragma tool summary Show each entry to user functions, or return, with its values
#pragma tool flag -p PID:process this process
#pragma tool flag -c COMMAND:command run this
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -s STACKS print the user stack
#pragma tool flag -e TEXT:text also print this D string, such as 'copyinstr(arg0)'
#pragma tool flag -l LIST:listing list the probes that match
#pragma tool always -H
#pragma tool operand MODULE:string a library, such as libc, or a.out for the program
#pragma tool operand PATTERN:string its functions, as a glob
#pragma tool operand WHERE:string=entry entry, return, or an offset in hex
#pragma tool operand FILTER:condition= a D predicate, such as 'arg0 > 4096'
#pragma tool note It needs -p or -c. An entry has three argument registers, and a return the
#pragma tool note result's. Overhead: a trap for every call, in that process alone.

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline int64_t result = arg1;
inline string text = TEXT;

BEGIN { printf("%16s-%-7s %5s %14s  FUNCTION\n", "TASK", "TID", "CPU", "TIME"); }

pid$target:$1:$2:$3
/(!TID || tid == TID) && FILTER/
{
	printf("%16S-%-7d [%03d] %7d.%06d: %S", execname, tid, cpu, time_s, and_us, probefunc);
	if (probename == "return")
		printf(" = 0x%x", result);
	else
		printf("(0x%x, 0x%x, 0x%x)", arg0, arg1, arg2);
	printf("%s%S\n", text == "" ? "" : " ", text);
	if (STACKS)
		ustack();
}
