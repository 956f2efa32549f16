#pragma tool summary Rank system calls by how often they are made
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -t ROWS:int=20 print only this many of the largest
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every system call on the machine.

BEGIN
{
	started = timestamp;
	printf("Tracing... Ctrl-C to end.\n");
}

syscall:::entry
/NAME == "" || execname == NAME/
{
	@calls[probefunc] = count();
	@total = count();
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	printf("%sAfter %d s", KEEP ? "\n" : "\033[H\033[2J", (timestamp - started) / 1000000000);
	printa(", syscalls: %@d", @total);
	printf("\n\n%-24s %10s\n", "SYSCALL", "COUNT");
	if (ROWS)
		trunc(@calls, ROWS);
	printa("%-24s %@10d\n", @calls);
	trunc(@calls);
	clear(@total);
}
