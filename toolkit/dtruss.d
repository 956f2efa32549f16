#pragma tool summary Show each system call of a process, without stopping it
#pragma tool flag -p PID:process this process
#pragma tool flag -n NAME:string processes of this name
#pragma tool flag -t ONLY:string only this call
#pragma tool flag -f FOLLOW the descendants of the process too
#pragma tool flag -c COUNTS print counts at the end
#pragma tool flag -d RELATIVE print microseconds since tracing began
#pragma tool flag -e ELAPSED print the microseconds that each call took
#pragma tool flag -o ON_CPU print its microseconds on a CPU
#pragma tool flag -l IDS print process and thread ids, as -f and -n do
#pragma tool flag -L NO_IDS do not print them
#pragma tool flag -s STACKS print the user stack
#pragma tool flag -b dynvarsize:option memory for variables, such as 16m
#pragma tool flag -a ALL the same as -cdefo
#pragma tool operand COMMAND:command= run this
#pragma tool note A call is shown when it returns, with its first three arguments. With no -p, -n
#pragma tool note or command, every process is shown. Overhead: two events for every system call
#pragma tool note on the machine, and more for those with a path.
#pragma tool no-incident -s
#pragma D option strsize=1032
#pragma D option syscallnames=linux

inline int shows_ids = !NO_IDS && (IDS || FOLLOW || ALL || !$target);
inline int is_watched = is_process[NAME] && (ONLY == "" || probefunc == ONLY) &&
    (!$target || (FOLLOW || ALL ? progenyof($target) : pid == $target));

int64_t started;
self uint64_t began, cpu_began, arg0;

inline int64_t relative_us = (int64_t)(timestamp - started) / 1000;
inline uint64_t elapsed_us = (timestamp - self->began) / 1000;
inline uint64_t cpu_us = (vtimestamp - self->cpu_began) / 1000;
inline int folder_fd = self->arg0;
inline int64_t result = arg0;

BEGIN
{
	started = timestamp;
	printf("%s%s", shows_ids ? "    PID/LWP      " : "", RELATIVE || ALL ? " RELATIVE " : "");
	printf("%s%s", ELAPSED || ALL ? "  ELAPSD " : "", ON_CPU || ALL ? "     CPU " : "");
	printf("SYSCALL(args) = return\n");
}

syscall:::entry
/is_watched/
{
	self->began = timestamp;
	self->cpu_began = ON_CPU || ALL ? vtimestamp : 0;
	self->arg0 = arg0;
	self->arg1 = arg1;
	self->arg2 = arg2;
	if (COUNTS || ALL)
		@calls[probefunc] = count();
}

syscall::execve:entry, syscall::chdir:entry, syscall::statfs:entry
/!IS_CAPTURE && is_watched && arg0/
{
	self->path = shortened[copyinstr(arg0), 1024];
	self->path_is = 1;
}

syscall::openat*:entry, syscall::*fstatat*:entry, syscall::statx:entry, syscall::faccessat*:entry,
syscall::unlinkat:entry, syscall::mkdirat:entry, syscall::readlinkat:entry
/!IS_CAPTURE && is_watched && arg1/
{
	self->path = shortened[copyinstr(arg1), 1024];
	self->path_is = 2;
}

/* The calls that never return are shown at once. */
syscall:::return, syscall::exit*:entry
/self->began/
{
	this->pid = shows_ids ? pid_if_known : 0;
	if (shows_ids)
		printf("%7d/%-7d: ", this->pid, tid);
	if (RELATIVE || ALL)
		printf("%9d ", relative_us);
	if (ELAPSED || ALL)
		printf("%8d ", elapsed_us);
	if (ON_CPU || ALL)
		printf("%8d ", cpu_us);
	if (self->path_is == 1)
		printf("%s(\"%S\", 0x%x, 0x%x)", probefunc, self->path, self->arg1, self->arg2);
	else if (self->path_is == 2)
		printf("%s(%d, \"%S\", 0x%x)", probefunc, folder_fd, self->path, self->arg2);
	else
		printf("%s(0x%x, 0x%x, 0x%x)", probefunc, self->arg0, self->arg1, self->arg2);
	if (probename == "entry")
		printf(" = ?\n");
	else
		printf(" = %d %s%d\n", result, errno ? "Err#" : "", errno);
	if (STACKS)
		ustack();
	self->began = self->cpu_began = self->arg0 = self->arg1 = self->arg2 = self->path_is = 0;
	self->path = 0;
}

END /COUNTS || ALL/
{
	printf("\n%-24s %10s\n", "CALL", "COUNT");
	printa("%-24s %@10d\n", @calls);
}
