#pragma tool summary Show the distribution of the time that threads wait for a CPU
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -m MILLISECONDS in milliseconds, not microseconds
#pragma tool flag -T DATE print the date
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every context switch and wake-up.
#pragma D option lookback

inline string unit = MILLISECONDS ? "milliseconds" : "microseconds";

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

/* A thread that is moved to another CPU's queue goes on waiting. */
sched:::enqueue /!queued[args[0]->pr_lwpid]/ { queued[args[0]->pr_lwpid] = timestamp; }

/* One that was woken before it had left its CPU did not wait. */
sched:::preempt { queued[tid] = timestamp; }
sched:::sleep { queued[tid] = 0; }

sched:::on-cpu
/tid && queued[tid] && (is_process[NAME] || execname == NAME) && (!PID || pid == PID)/
{
	@queued[unit] = quantize((timestamp - queued[tid]) / (MILLISECONDS ? 1000000 : 1000));
}

sched:::on-cpu { queued[tid] = 0; }

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	if (DATE)
		printf("\n%Y\n", walltimestamp);
	printa(@queued);
	trunc(@queued);
}
