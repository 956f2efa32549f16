#pragma tool summary Show each program as it starts, with its arguments
#pragma tool flag -c NAME:string only programs of this name
#pragma tool flag -s TIME print the time in microseconds
#pragma tool flag -v DATE print the date
#pragma tool flag -Z ZONE print the cgroup
#pragma tool flag -a ALL print all three
#pragma tool flag -A DUMP print every field, with one space between
#pragma tool always -e
#pragma tool note Arguments are cut at 512 bytes, with "...". Overhead: a few events for each
#pragma tool note process.
#pragma D option strsize=513

inline int is_watched = is_process[NAME];
inline uint64_t time_us = timestamp / 1000;

BEGIN /DUMP/ { printf("TIME ZONE UID PID PPID COMM ARGS\n"); }

BEGIN /!DUMP/
{
	printf("%s%s", TIME || ALL ? "TIME           " : "", DATE || ALL ? "STRTIME              " : "");
	printf("%s%5s %7s %7s %s\n", ZONE || ALL ? "ZONE             " : "", "UID", "PID", "PPID",
	    IS_CAPTURE ? "PATH" : "ARGS");
}

proc:::exec-success
/DUMP && is_watched/
{
	printf("%d %S %d %d %d %S %S\n", time_us, cgroupname, uid, pid, ppid, execname,
	    curpsinfo->pr_psargs);
}

proc:::exec-success
/!DUMP && !IS_CAPTURE && is_watched/
{
	if (TIME || ALL)
		printf("%-14d ", time_us);
	if (DATE || ALL)
		printf("%-20Y ", walltimestamp);
	if (ZONE || ALL)
		printf("%-16S ", cgroupname);
	printf("%5d %7d %7d %S\n", uid, pid, ppid, curpsinfo->pr_psargs);
}

/* A capture has the program's path, and not its arguments. */
sdt:sched::sched_process_exec
/!DUMP && IS_CAPTURE && is_watched/
{
	if (TIME || ALL)
		printf("%-14d ", time_us);
	if (DATE || ALL)
		printf("%-20Y ", walltimestamp);
	if (ZONE || ALL)
		printf("%-16S ", cgroupname);
	printf("%5d %7d %7d %S\n", uid_if_known, pid, ppid_if_known, args->filename);
}
