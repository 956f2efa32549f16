#pragma tool summary Show the distribution of disk latency
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool flag -i TYPE:string only reads (R) or writes (W)
#pragma tool flag -m MILLISECONDS in milliseconds, not microseconds
#pragma tool flag -T DATE print the date
#pragma tool always -Q
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note The time includes queueing. Overhead: a few events for every disk I/O.

inline string unit = MILLISECONDS ? "milliseconds" : "microseconds";

BEGIN /TYPE != "" && TYPE != "R" && TYPE != "W"/ { printf("-i takes R or W\n"); exit(2); }
BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

io:::start
/(DEVICE == "" || args[1]->dev_statname == DEVICE) &&
    (TYPE == "" || TYPE == (args[0]->b_flags & B_READ ? "R" : "W"))/
{
	began[arg0] = timestamp;
}

io:::done
/began[arg0]/
{
	@latency[unit] = quantize((timestamp - began[arg0]) / (MILLISECONDS ? 1000000 : 1000));
	began[arg0] = 0;
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	if (DATE)
		printf("\n%Y\n", walltimestamp);
	printa(@latency);
	trunc(@latency);
}
