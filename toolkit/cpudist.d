#pragma tool summary Show the distribution of the time that threads stay on a CPU
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -m MILLISECONDS in milliseconds, not microseconds
#pragma tool flag -T DATE print the date
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every context switch.

inline string unit = MILLISECONDS ? "milliseconds" : "microseconds";

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

/* A capture that follows only some threads lacks the switches between the others. */
sched:::on-cpu { began[cpu] = timestamp; holder[cpu] = tid; }

sched:::off-cpu
/tid && began[cpu] && holder[cpu] == tid && (is_process[NAME] || execname == NAME) && (!PID || pid == PID)/
{
	@on_cpu[unit] = quantize((timestamp - began[cpu]) / (MILLISECONDS ? 1000000 : 1000));
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	if (DATE)
		printf("\n%Y\n", walltimestamp);
	printa(@on_cpu);
	trunc(@on_cpu);
}
