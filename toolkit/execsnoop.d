#pragma tool summary Show each program as it starts, with its arguments
#pragma tool flag -c NAME:string only programs of this name
#pragma tool flag -s TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool flag -a ALL print both
#pragma tool note Arguments are cut at 512 bytes. Overhead: a few events for each process.
#pragma D option strsize=512

BEGIN
{
	printf("%s%s", TIME || ALL ? "TIME           " : "", DATE || ALL ? "STRTIME              " : "");
	printf("%5s %7s %7s %s\n", "UID", "PID", "PPID", "ARGS");
}

proc:::exec-success
/NAME == "" || execname == NAME/
{
	if (TIME || ALL)
		printf("%-14d ", timestamp / 1000);
	if (DATE || ALL)
		printf("%-20Y ", walltimestamp);
	printf("%5d %7d %7d %S\n", uid, pid, ppid, curpsinfo->pr_psargs);
}
