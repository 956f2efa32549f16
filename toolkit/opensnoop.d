#pragma tool summary Show each file that is opened
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -f PATH:string only this path, as the process spells it
#pragma tool flag -x FAILED only calls that fail
#pragma tool flag -e ERRNO print errno
#pragma tool flag -c CWD print the working directory
#pragma tool flag -g ARGS print the arguments of the process in place of its name
#pragma tool flag -s TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool note Paths are cut at 1024 bytes. Overhead: a few events for every open on the machine.
#pragma D option strsize=1024
#pragma D option syscallnames=classic

BEGIN
{
	printf("%s%s", TIME ? "TIME           " : "", DATE ? "STRTIME              " : "");
	printf("%5s %7s %-16s %3s ", "UID", "PID", ARGS ? "ARGS" : "COMM", "FD");
	printf("%s%sPATH\n", ERRNO ? "ERR " : "", CWD ? "CWD                  " : "");
}

/* In the classic view, open is also openat and openat2. */
syscall::open:entry, syscall::creat:entry
/(NAME == "" || execname == NAME) && (!PID || pid == PID)/
{
	self->path = arg0 ? copyinstr(arg0) : "<null>";
	self->is_wanted = PATH == "" || self->path == PATH;
}

syscall::open:return, syscall::creat:return
/self->is_wanted && (!FAILED || errno)/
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
	printf("%S\n", self->path);
}

syscall::open:return, syscall::creat:return
{
	self->path = 0;
	self->is_wanted = 0;
}
