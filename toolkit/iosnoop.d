#pragma tool summary Show each disk I/O as it completes, with its process and file
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool flag -f FILE:string only this file, by its full path
#pragma tool flag -m MOUNT:string only files under this mount point
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -s START print when it began, in microseconds
#pragma tool flag -t TIME print when it completed
#pragma tool flag -v DATE print the date
#pragma tool flag -e DISK print the name of the disk
#pragma tool flag -i INSTANCE print its instance number
#pragma tool flag -N NUMBERS print its major and minor numbers
#pragma tool flag -D DELTA print the microseconds that it took
#pragma tool flag -o BUSY print only those since the disk completed another
#pragma tool flag -a ALL print all of these
#pragma tool flag -g ARGS print the arguments of the process in place of its name
#pragma tool flag -A DUMP print every field, with one space between
#pragma tool note Overhead: a few events for every disk I/O.
#pragma D option strsize=1024

inline int is_watched = (DEVICE == "" || args[1]->dev_statname == DEVICE) &&
    (FILE == "" || args[2]->fi_pathname == FILE) && (MOUNT == "" || args[2]->fi_mount == MOUNT);

uint64_t began[uint64_t], last_done[dev_t];

inline uint64_t start_us = began[arg0] / 1000;
inline uint64_t time_us = timestamp / 1000;
inline uint64_t delta_us = (timestamp - began[arg0]) / 1000;
inline uint64_t since_done_us = (timestamp - last_done[args[0]->b_edev]) / 1000;
inline uint64_t busy_us = since_done_us < delta_us ? since_done_us : delta_us;
inline string direction = args[0]->b_flags & B_READ ? "R" : "W";

BEGIN /DUMP/
{
	printf("TIME STIME DELTA DEVICE INS MAJ MIN UID PID PPID D BLOCK SIZE MOUNT FILE PATH COMM ARGS\n");
}

BEGIN /!DUMP/
{
	printf("%s%s", START || ALL ? "STIME          " : "", TIME || ALL ? "TIME           " : "");
	printf("%s%s", DATE || ALL ? "STRTIME              " : "", DISK || ALL ? "DEVICE   " : "");
	printf("%s", INSTANCE || ALL ? "INS " : "");
	printf("%s%s", NUMBERS || ALL ? "MAJ MIN " : "", DELTA || ALL ? "   DELTA " : "");
	printf("%s%5s %7s D %10s %7s ", BUSY || ALL ? "   DTIME " : "", "UID", "PID", "BLOCK", "SIZE");
	printf("%s\n", ARGS ? "PATHNAME                     ARGS" : "            COMM PATHNAME");
}

io:::start
/is_watched && is_process[NAME] && (!PID || pid == PID) && in_cgroup[tid]/
{
	began[arg0] = timestamp;
	user[arg0] = uid_if_known;
	process[arg0] = pid_if_known;
	parent[arg0] = DUMP ? ppid_if_known : 0;
	name[arg0] = name_if_known;
	arguments[arg0] = ARGS || DUMP ? curpsinfo->pr_psargs : "";
}

io:::done
/DUMP && began[arg0]/
{
	printf("%d %d %d %S %d %d %d %d %d %d %s %d %d %S %S %S %S %S\n", time_us, start_us, delta_us,
	    args[1]->dev_statname, args[1]->dev_instance, args[1]->dev_major, args[1]->dev_minor,
	    user[arg0], process[arg0], parent[arg0], direction, args[0]->b_blkno, args[0]->b_bcount,
	    args[2]->fi_mount, args[2]->fi_name, args[2]->fi_pathname, name[arg0], arguments[arg0]);
}

io:::done
/!DUMP && began[arg0]/
{
	if (START || ALL)
		printf("%-14d ", start_us);
	if (TIME || ALL)
		printf("%-14d ", time_us);
	if (DATE || ALL)
		printf("%-20Y ", walltimestamp);
	if (DISK || ALL)
		printf("%-8S ", args[1]->dev_statname);
	if (INSTANCE || ALL)
		printf("%3d ", args[1]->dev_instance);
	if (NUMBERS || ALL)
		printf("%3d %3d ", args[1]->dev_major, args[1]->dev_minor);
	if (DELTA || ALL)
		printf("%8d ", delta_us);
	if (BUSY || ALL)
		printf("%8d ", busy_us);
	printf("%5d %7d %s %10d %7d ", user[arg0], process[arg0], direction, args[0]->b_blkno,
	    args[0]->b_bcount);
	if (ARGS)
		printf("%-28S %S\n", args[2]->fi_pathname, arguments[arg0]);
	else if (IS_CAPTURE)
		printf("%16S -\n", name[arg0]);
	else
		printf("%16S %S\n", name[arg0], args[2]->fi_pathname);
}

io:::done
{
	last_done[args[0]->b_edev] = timestamp;
	began[arg0] = user[arg0] = process[arg0] = parent[arg0] = 0;
	name[arg0] = 0;
	arguments[arg0] = 0;
}
