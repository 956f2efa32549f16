#pragma tool summary Show each read and write, with its size and file
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -P PARENT print the parent's id
#pragma tool flag -t TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool flag -Z ZONE print the cgroup
#pragma tool note A call that fails has -1 bytes. Overhead: two events for every read and write on
#pragma tool note the machine, and one for every open and close.
#pragma D option strsize=1024

inline uint64_t time_us = timestamp / 1000;
inline string direction = index(probefunc, "read") >= 0 ? "R" : "W";
inline int64_t bytes = arg0;

BEGIN
{
	printf("%s%s", TIME ? "TIME           " : "", DATE ? "TIMESTR              " : "");
	printf("%s%s", ZONE ? "ZONE             " : "", PARENT ? "   PPID " : "");
	printf("%5s %7s %-16s D %8s FILE\n", "UID", "PID", "CMD", "BYTES");
}

syscall::read:entry, syscall::readv:entry, syscall::pread*:entry,
syscall::write:entry, syscall::writev:entry, syscall::pwrite*:entry
/(NAME == "" || execname == NAME) && (!PID || pid == PID)/
{
	self->file = fds[(int)arg0].fi_pathname;
}

syscall::read:return, syscall::readv:return, syscall::pread*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return
/self->file != ""/
{
	if (TIME)
		printf("%-14d ", time_us);
	if (DATE)
		printf("%-20Y ", walltimestamp);
	if (ZONE)
		printf("%-16S ", cgroupname);
	if (PARENT)
		printf("%7d ", ppid);
	printf("%5d %7d %-16S %s %8d %S\n", uid, pid, execname, direction, bytes, self->file);
	self->file = 0;
}
