#pragma tool summary Show each path that is given to a stat call
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -f PATH:string only this path, as the process spells it
#pragma tool flag -x FAILED only calls that fail
#pragma tool flag -e ERRNO print errno
#pragma tool flag -c CWD print the working directory
#pragma tool flag -g ARGS print the arguments of the process in place of its name
#pragma tool flag -s TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool flag -l CALL print the name of the call
#pragma tool flag -t ONLY:string only this call
#pragma tool note FD is the result. A stat of a descriptor has no path, and is left out.
#pragma tool note Paths are cut at 1024 bytes. Overhead: a few events for every stat on the machine.
#pragma D option strsize=1024
#pragma D option syscallnames=linux

inline int is_watched = (NAME == "" || execname == NAME) && (!PID || pid == PID) &&
    (ONLY == "" || probefunc == ONLY);

BEGIN
{
	printf("%s%s", TIME ? "TIME           " : "", DATE ? "STRTIME              " : "");
	printf("%5s %7s %-16s %3s ", "UID", "PID", ARGS ? "ARGS" : "COMM", "FD");
	printf("%s%s", ERRNO ? "ERR " : "", CWD ? "CWD                  " : "");
	printf("%sPATH\n", CALL ? "TYPE       " : "");
}

/* A glob, because not every processor has stat and lstat. */
syscall::*stat:entry
/is_watched && (probefunc == "stat" || probefunc == "lstat") && arg0/
{
	self->path = copyinstr(arg0);
}

syscall::*fstatat*:entry, syscall::statx:entry
/is_watched && arg1/
{
	self->path = copyinstr(arg1);
}

syscall::*stat:return, syscall::*fstatat*:return, syscall::statx:return
/self->path != "" && (PATH == "" || self->path == PATH) && (!FAILED || errno)/
{
	if (TIME)
		printf("%-14d ", timestamp / 1000);
	if (DATE)
		printf("%-20Y ", walltimestamp);
	printf("%5d %7d %-16S %3d ", uid, pid, ARGS ? curpsinfo->pr_psargs : execname, arg0);
	if (ERRNO)
		printf("%3d ", errno);
	if (CWD)
		printf("%-20S ", cwd);
	if (CALL)
		printf("%-10s ", probefunc);
	printf("%S\n", self->path);
}

syscall::*stat:return, syscall::*fstatat*:return, syscall::statx:return { self->path = 0; }
