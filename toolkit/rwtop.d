#pragma tool summary Rank processes by the bytes that they read and write
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -c CALLS count calls in place of bytes
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every read and write on the machine.

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

syscall::read:return, syscall::readv:return, syscall::pread*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return
/arg0 >= 0 && (NAME == "" || execname == NAME) && (!PID || pid == PID)/
{
	this->direction = index(probefunc, "read") >= 0 ? "R" : "W";
	total[this->direction] += arg0;
	@[uid, pid, ppid, execname, this->direction] = sum(CALLS ? 1 : arg0);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	printf("%s%Y, app_r: %d KB, app_w: %d KB\n\n", KEEP ? "\n" : "\033[H\033[2J", walltimestamp,
	    total["R"] / 1024, total["W"] / 1024);
	printf("%5s %7s %7s %-16s D %12s\n", "UID", "PID", "PPID", "CMD", CALLS ? "CALLS" : "BYTES");
	if (ROWS)
		trunc(@, ROWS);
	printa("%5d %7d %7d %-16S %s %@12d\n", @);
	trunc(@);
	total["R"] = total["W"] = 0;
}
