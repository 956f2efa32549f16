#pragma tool summary Rank processes by the bytes that they read and write
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -c CALLS count calls in place of bytes
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool flag -Z ZONE print the cgroup
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Overhead: an event for every read and write on the machine.

inline string cgroup = ZONE ? cgroupname : "";
inline string direction = index(probefunc, "read") >= 0 ? "R" : "W";
inline int load = `hp_avenrun[0] * 100 / 65536;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

syscall::read:return, syscall::readv:return, syscall::pread*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return
/arg0 >= 0 && (NAME == "" || execname == NAME) && (!PID || pid == PID)/
{
	total[direction] += arg0;
	@traffic[cgroup, uid, pid, ppid, execname, direction] = sum(CALLS ? 1 : arg0);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	this->app_r = total["R"] / 1024;
	this->app_w = total["W"] / 1024;
	printf("%s%Y", KEEP ? "\n" : "\033[H\033[2J", walltimestamp);
	if (IS_LIVE)
		printf(", load: %d.%02d", load / 100, load % 100);
	printf(", app_r: %d KB, app_w: %d KB\n\n%s", this->app_r, this->app_w, ZONE ? "ZONE             " : "");
	printf("%5s %7s %7s %-16s D %12s\n", "UID", "PID", "PPID", "CMD", CALLS ? "CALLS" : "BYTES");
	if (ROWS)
		trunc(@traffic, ROWS);
	printa(ZONE ? "%-16S %5d %7d %7d %-16S %s %@12d\n" : "%s%5d %7d %7d %-16S %s %@12d\n", @traffic);
	trunc(@traffic);
	total["R"] = total["W"] = 0;
}
