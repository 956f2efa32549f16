#pragma tool summary Count calls of kernel functions
#pragma tool flag -p PID:int only this process
#pragma tool flag -i INTERVAL:int report every so many seconds
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool flag -T DATE print the date
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool operand PATTERN:string kernel functions, as a glob
#pragma tool note Overhead: an event for every call, so high for a wide pattern.

BEGIN { printf("Tracing %S... Ctrl-C to end.\n", PATTERN); }

fbt::$1:entry /!PID || pid == PID/ { @calls[probefunc] = count(); }

tick-1s /INTERVAL/ { this->is_due = ++seconds == INTERVAL; }

tick-1s, END
/INTERVAL && (this->is_due || probename == "END")/
{
	if (DATE)
		printf("\n%Y", walltimestamp);
	printf("\n%-40s %10s\n", "FUNC", "COUNT");
	if (ROWS)
		trunc(@calls, ROWS);
	printa("%-40s %@10d\n", @calls);
	trunc(@calls);
	seconds = 0;
}

/* Apart from the tick, which a capture with no times cannot have. */
END
/!INTERVAL/
{
	if (DATE)
		printf("\n%Y", walltimestamp);
	printf("\n%-40s %10s\n", "FUNC", "COUNT");
	if (ROWS)
		trunc(@calls, ROWS);
	printa("%-40s %@10d\n", @calls);
}
