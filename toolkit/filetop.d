#pragma tool summary Rank files by the bytes that processes read and write
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -a ALL also devices, pipes and sockets
#pragma tool flag -c CALLS count calls in place of bytes
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -t ROWS:int=20 print only this many of the largest
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note What the page cache serves counts too, but not a file that is mapped.
#pragma tool note Overhead: an event for every read and write on the machine.

inline string file = args[0]->fi_pathname;

/* A path that is not known whole begins with dots. */
inline int is_file = (file[0] == '/' || file[0] == '.') && args[0]->fi_fs != "devtmpfs" &&
    args[0]->fi_fs != "devpts";
inline string direction = probename == "read" ? "R" : "W";

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

fsinfo:::read, fsinfo:::write
/is_process[NAME] && (!PID || pid == PID) && (ALL || is_file)/
{
	@traffic[pid, execname, direction, file] = sum(CALLS ? 1 : arg1);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	printf("%s%Y\n\n", KEEP ? "\n" : "\033[H\033[2J", walltimestamp);
	printf("%12s %7s %-16s D FILE\n", CALLS ? "CALLS" : "BYTES", "PID", "COMM");
	if (ROWS)
		trunc(@traffic, ROWS);
	printa("%@12d %7d %-16S %s %S\n", @traffic);
	trunc(@traffic);
}
