#pragma tool summary Rank processes by the bytes that they read and write
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -c CALLS count calls in place of bytes
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool flag -Z ZONE print the cgroup
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note Sends and receives count too, and sendfile, splice and copy_file_range count
#pragma tool note both ways. Overhead: an event for every read and write on the machine.
#pragma tool no-incident -Z
#pragma D option anydefs

inline string cgroup = ZONE ? cgroupname : "";
inline int load = `hp_avenrun[0] * 100 / 65536;
inline int is_watched = is_process[NAME] && (!PID || pid == PID);

int64_t read_total, write_total, unsized;
this int64_t bytes;
this string way;

inline string direction = this->way;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

/* These return a count of messages, so each one's bytes come from the function that moves it. */
syscall::*mmsg*:entry /is_watched/ { self->is_in_batch = 1; }
syscall::*mmsg*:return { self->is_in_batch = 0; }

fbt::___sys_recvmsg:return /!IS_CAPTURE/ { this->bytes = self->is_in_batch ? (int)arg1 : -1; }
fbt::___sys_sendmsg:return /!IS_CAPTURE/ { this->bytes = self->is_in_batch ? (int)arg1 : -1; }

/* A capture must have every call, and cannot have those functions. */
sdt:raw_syscalls::sys_exit /IS_CAPTURE/ { this->bytes = 0; }
syscall::*mmsg*:return /IS_CAPTURE && is_watched && arg0 > 0/ { unsized += arg0; }

syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::recv*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return, syscall::send*:return,
syscall::splice:return, syscall::copy_file_range:return
{
	this->bytes = is_watched && index(probefunc, "mmsg") < 0 ? arg0 : -1;
}

syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::recv*:return,
syscall::sendfile*:return, syscall::splice:return, syscall::copy_file_range:return,
fbt::___sys_recvmsg:return
/this->bytes >= 0/
{
	read_total += this->bytes;
	this->way = "R";
	this->uid = uid_if_known;
	this->pid = pid_if_known;
	this->ppid = ppid_if_known;
	@traffic[cgroup, this->uid, this->pid, this->ppid, execname, direction] =
	    sum(CALLS ? 1 : this->bytes);
}

syscall::write:return, syscall::writev:return, syscall::pwrite*:return, syscall::send*:return,
syscall::splice:return, syscall::copy_file_range:return, fbt::___sys_sendmsg:return
/this->bytes >= 0/
{
	write_total += this->bytes;
	this->way = "W";
	this->uid = uid_if_known;
	this->pid = pid_if_known;
	this->ppid = ppid_if_known;
	@traffic[cgroup, this->uid, this->pid, this->ppid, execname, direction] =
	    sum(CALLS ? 1 : this->bytes);
}

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	this->app_r = read_total / 1024;
	this->app_w = write_total / 1024;
	this->time_s = timestamp / 1000000000;
	if (IS_CAPTURE)
		printf("%sAt %d s", KEEP ? "\n" : "\033[H\033[2J", this->time_s);
	else
		printf("%s%Y", KEEP ? "\n" : "\033[H\033[2J", walltimestamp);
	if (IS_LIVE)
		printf(", load: %d.%02d", load / 100, load % 100);
	printf(", app_r: %d KB, app_w: %d KB\n\n%s", this->app_r, this->app_w, ZONE ? "ZONE             " : "");
	printf("%5s %7s %7s %-16s D %12s\n", "UID", "PID", "PPID", "CMD", CALLS ? "CALLS" : "BYTES");
	if (ROWS)
		trunc(@traffic, ROWS);
	printa(ZONE ? "%-16S %5d %7d %7d %-16S %s %@12d\n" : "%s%5d %7d %7d %-16S %s %@12d\n", @traffic);
	trunc(@traffic);
	read_total = write_total = 0;
}

END /unsized/ { printf("Messages of sendmmsg and recvmmsg, which are left out: %d\n", unsized); }
