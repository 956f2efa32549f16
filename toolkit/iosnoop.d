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
#pragma tool flag -N NUMBERS print its major and minor numbers
#pragma tool flag -D DELTA print the microseconds that it took
#pragma tool flag -o BUSY print only those since the disk completed another
#pragma tool flag -a ALL print all of these
#pragma tool note Overhead: a few events for every disk I/O.
#pragma D option strsize=1024

inline int is_watched = (DEVICE == "" || args[1]->dev_statname == DEVICE) &&
    (FILE == "" || args[2]->fi_pathname == FILE) && (MOUNT == "" || args[2]->fi_mount == MOUNT);

uint64_t last_done[dev_t];

BEGIN
{
	printf("%s%s", START || ALL ? "STIME          " : "", TIME || ALL ? "TIME           " : "");
	printf("%s%s", DATE || ALL ? "STRTIME              " : "", DISK || ALL ? "DEVICE   " : "");
	printf("%s%s", NUMBERS || ALL ? "MAJ MIN " : "", DELTA || ALL ? "   DELTA " : "");
	printf("%s%5s %7s D %10s %7s %16s PATHNAME\n", BUSY || ALL ? "   DTIME " : "", "UID", "PID",
	    "BLOCK", "SIZE", "COMM");
}

io:::start
/is_watched && (NAME == "" || execname == NAME) && (!PID || pid == PID)/
{
	began[arg0] = timestamp;
	user[arg0] = uid;
	process[arg0] = pid;
	name[arg0] = execname;
}

io:::done
/began[arg0]/
{
	this->other = last_done[args[0]->b_edev];
	if (START || ALL)
		printf("%-14d ", began[arg0] / 1000);
	if (TIME || ALL)
		printf("%-14d ", timestamp / 1000);
	if (DATE || ALL)
		printf("%-20Y ", walltimestamp);
	if (DISK || ALL)
		printf("%-8S ", args[1]->dev_statname);
	if (NUMBERS || ALL)
		printf("%3d %3d ", args[1]->dev_major, args[1]->dev_minor);
	if (DELTA || ALL)
		printf("%8d ", (timestamp - began[arg0]) / 1000);
	if (BUSY || ALL)
		printf("%8d ", (timestamp - (this->other > began[arg0] ? this->other : began[arg0])) / 1000);
	printf("%5d %7d %s %10d %7d %16S %S\n", user[arg0], process[arg0],
	    args[0]->b_flags & B_READ ? "R" : "W", args[0]->b_blkno, args[0]->b_bcount, name[arg0],
	    args[2]->fi_pathname);
	began[arg0] = user[arg0] = process[arg0] = 0;
	name[arg0] = 0;
}

io:::done { last_done[args[0]->b_edev] = timestamp; }
