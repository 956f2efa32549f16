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
#pragma tool flag -Z ZONE print the cgroup
#pragma tool flag -a ALL the same as -egsv
#pragma tool flag -A DUMP print every field, with one space between
#pragma tool flag -l CALL print the name of the call
#pragma tool flag -t ONLY:string only this call
#pragma tool note FD is the result. A stat of a descriptor has no path, and is left out. Paths are
#pragma tool note cut at 1024 bytes, with "...". Overhead: a few events for every stat on the
#pragma tool note machine.
#pragma D option strsize=1032
#pragma D option syscallnames=linux

inline int is_watched = is_process[NAME] && (!PID || pid == PID) &&
    (ONLY == "" || probefunc == ONLY);

inline uint64_t time_us = timestamp / 1000;
inline int fd = arg0;
inline int shows_args = ARGS || ALL;

BEGIN /DUMP/ { printf("ZONE TIME UID PID PPID COMM FD ERR CWD PATH ARGS\n"); }

BEGIN /!DUMP/
{
	printf("%s%s", TIME || ALL ? "TIME           " : "", DATE || ALL ? "STRTIME              " : "");
	printf("%s%5s %7s ", ZONE ? "ZONE             " : "", "UID", "PID");
	printf("%s FD ", shows_args ? "" : "COMM             ");
	printf("%s%s", ERRNO || ALL ? "ERR " : "", CWD ? "CWD                  " : "");
	printf("%s", CALL ? "TYPE       " : "");
	printf("%s\n", shows_args ? "PATH                 ARGS" : "PATH");
}

/* A glob, because not every processor has stat and lstat, or stat64 and lstat64. */
syscall::*s*t[a6][t4]:entry
/is_watched && arg0 && (probefunc == "stat" || probefunc == "lstat" || probefunc == "stat64" ||
    probefunc == "lstat64")/
{
	self->path = shortened[copyinstr(arg0), 1024];
}

syscall::*fstatat*:entry, syscall::statx:entry
/is_watched && arg1/
{
	self->path = shortened[copyinstr(arg1), 1024];
}

syscall::*s*t[a6][t4]:return, syscall::statx:return
/self->path != "" && (PATH == "" || self->path == PATH) && (!FAILED || errno)/
{
	if (DUMP) {
		printf("%S %d %d %d %d %S %d %d %S %S %S\n", cgroupname, time_us, uid, pid, ppid,
		    execname, fd, errno, cwd, self->path, curpsinfo->pr_psargs);
	} else {
		if (TIME || ALL)
			printf("%-14d ", time_us);
		if (DATE || ALL)
			printf("%-20Y ", walltimestamp);
		if (ZONE)
			printf("%-16S ", cgroupname);
		printf("%5d %7d ", uid, pid);
		if (!shows_args)
			printf("%-16S ", execname);
		printf("%3d ", fd);
		if (ERRNO || ALL)
			printf("%3d ", errno);
		if (CWD)
			printf("%-20S ", cwd);
		if (CALL)
			printf("%-10s ", probefunc);
		if (shows_args)
			printf("%-20S %S\n", self->path, curpsinfo->pr_psargs);
		else
			printf("%S\n", self->path);
	}
}

syscall::*s*t[a6][t4]:return, syscall::statx:return { self->path = 0; }
