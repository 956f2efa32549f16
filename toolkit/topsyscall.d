#pragma tool summary Rank system calls by how often they are made
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -s RATES print calls a second
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -t ROWS:int=20 print only this many of the largest
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every system call on the machine.

/* A rate is a million times the calls, over the microseconds. */
inline int weight = RATES ? 1000000 : 1;
inline int load[int i] = `hp_avenrun[i] * 100 / 65536;

BEGIN
{
	started = reported = timestamp;
	printf("Tracing... Ctrl-C to end.\n");
}

syscall:::entry
/is_process[NAME]/
{
	@calls[probefunc] = sum(weight);
	@total = sum(weight);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	this->seconds = (timestamp - started) / 1000000000;
	printf("%sAfter %d s", KEEP ? "\n" : "\033[H\033[2J", this->seconds);
	if (IS_LIVE)
		printf(", load average: %d.%02d, %d.%02d, %d.%02d", load[0] / 100, load[0] % 100,
		    load[1] / 100, load[1] % 100, load[2] / 100, load[2] % 100);
	if (RATES) {
		normalize(@total, (timestamp - reported) / 1000 + 1);
		normalize(@calls, (timestamp - reported) / 1000 + 1);
	}
	if (RATES)
		printa(", syscalls/s: %@d", @total);
	else
		printa(", syscalls: %@d", @total);
	printf("\n\n%-24s %10s\n", "SYSCALL", RATES ? "COUNT/s" : "COUNT");
	if (ROWS)
		trunc(@calls, ROWS);
	printa("%-24s %@10d\n", @calls);
	trunc(@calls);
	clear(@total);
	reported = timestamp;
}
