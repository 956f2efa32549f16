#pragma tool summary Show the system calls that fail, and why
#pragma tool flag -c COUNTS print counts at the end in place of each failure
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool note Overhead: an event for every system call on the machine.

inline string description = errno_string[errno];

BEGIN { printf("%16s %20s %4s %sDESC\n", "EXEC", "SYSCALL", "ERR", COUNTS ? "  COUNT " : ""); }

syscall:::return
/errno && is_process[NAME] && (!PID || pid == PID)/
{
	if (COUNTS)
		@failures[execname, probefunc, errno, description] = count();
	else
		printf("%16S %20s %4d %s\n", execname, probefunc, errno, description);
}

END { printa("%16S %20s %4d %@7d %s\n", @failures); }
