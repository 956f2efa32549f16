#pragma tool summary Show the reads, writes and syncs of files that are slow
#pragma tool flag -a ALL also devices, pipes and sockets
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool operand LEAST:int=10 show calls of this many milliseconds or more
#pragma tool note The time is the system call's, with any wait for a CPU. RESULT is the bytes, or
#pragma tool note minus errno. Overhead: two events for every read and write on the machine.

self uint64_t began;

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline uint64_t duration_us = (timestamp - self->began) / 1000;
inline int64_t result = errno ? -errno : arg0;

/* A path that is not known whole begins with dots. */
inline int is_file = (fds[arg0].fi_pathname[0] == '/' || fds[arg0].fi_pathname[0] == '.') &&
    fds[arg0].fi_fs != "devtmpfs" && fds[arg0].fi_fs != "devpts";

BEGIN
{
	printf("%14s %7s %-16s %-9s %9s %10s FILE\n", "TIMEs", "PID", "COMM", "CALL", "RESULT", "DURATIONus");
}

syscall::read:entry, syscall::readv:entry, syscall::pread*:entry, syscall::write:entry,
syscall::writev:entry, syscall::pwrite*:entry, syscall::fsync:entry, syscall::fdatasync:entry
/is_process[NAME] && (!PID || pid == PID) && (ALL || is_file)/
{
	self->began = timestamp;
	self->file = fds[arg0].fi_pathname;
}

syscall::read:return, syscall::readv:return, syscall::pread*:return, syscall::write:return,
syscall::writev:return, syscall::pwrite*:return, syscall::fsync:return, syscall::fdatasync:return
/self->began/
{
	if (duration_us >= (uint64_t)LEAST * 1000)
		printf("%7d.%06d %7d %-16S %-9s %9d %10d %S\n", time_s, and_us, pid, execname, probefunc,
		    result, duration_us, self->file);
	self->began = 0;
	self->file = 0;
}
