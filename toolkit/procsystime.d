#pragma tool summary Add up the time that processes spend in each system call
#pragma tool flag -p PID:process only this process
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -e ELAPSED print elapsed times, as with no other choice
#pragma tool flag -o ON_CPU print CPU times
#pragma tool flag -c COUNTS print counts
#pragma tool flag -T TOTALS print totals too
#pragma tool flag -a ALL print all of these
#pragma tool operand COMMAND:command= run this, and time only its calls
#pragma tool note A call counts when it returns. Overhead: two events for every system call on the
#pragma tool note machine, and with -o one for every context switch.

inline int shows_elapsed = ELAPSED || ALL || !(ON_CPU || COUNTS);
inline int shows_cpu = ON_CPU || ALL;
inline int shows_counts = COUNTS || ALL;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

syscall:::entry
/(!$target || pid == $target) && is_process[NAME]/
{
	self->began = timestamp;
	self->cpu_began = shows_cpu ? vtimestamp : 0;
}

syscall:::return
/self->began/
{
	if (shows_elapsed) {
		@elapsed[probefunc] = sum(timestamp - self->began);
		if (TOTALS || ALL)
			@elapsed["TOTAL:"] = sum(timestamp - self->began);
	}
	if (shows_cpu) {
		@cpu[probefunc] = sum(vtimestamp - self->cpu_began);
		if (TOTALS || ALL)
			@cpu["TOTAL:"] = sum(vtimestamp - self->cpu_began);
	}
	if (shows_counts) {
		@calls[probefunc] = count();
		if (TOTALS || ALL)
			@calls["TOTAL:"] = count();
	}
	self->began = self->cpu_began = 0;
}

END /shows_elapsed/
{
	printf("\nElapsed times\n%24s %16s\n", "SYSCALL", "TIME (ns)");
	printa("%24s %@16d\n", @elapsed);
}

END /shows_cpu/
{
	printf("\nCPU times\n%24s %16s\n", "SYSCALL", "TIME (ns)");
	printa("%24s %@16d\n", @cpu);
}

END /shows_counts/
{
	printf("\nCounts\n%24s %16s\n", "SYSCALL", "COUNT");
	printa("%24s %@16d\n", @calls);
}
