#pragma tool summary Count system calls by process or by call
#pragma tool flag -c BY_CALL count by the name of the call
#pragma tool flag -v BY_PID count each process id apart
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool flag -p PID:process only this process
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool operand COMMAND:command= run this, and count only its calls
#pragma tool note Overhead: an event for every system call on the machine.

inline string name = BY_CALL ? probefunc : execname;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

syscall:::entry
/!$target || pid == $target/
{
	if (BY_PID)
		@by_pid[pid, name] = count();
	else
		@by_name[name] = count();
}

END
/ROWS/
{
	trunc(@by_pid, ROWS);
	trunc(@by_name, ROWS);
}

END
{
	printf("%s%-24s %10s\n", BY_PID ? "    PID " : "", BY_CALL ? "SYSCALL" : "COMM", "COUNT");
	printa("%7d %-24S %@10d\n", @by_pid);
	printa("%-24S %@10d\n", @by_name);
}
