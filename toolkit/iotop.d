#pragma tool summary Rank processes by their disk I/O
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool flag -f FILE:string only this file, by its full path
#pragma tool flag -m MOUNT:string only files under this mount point
#pragma tool flag -C KEEP do not clear the screen
#pragma tool flag -D ELAPSED add up the microseconds that I/O took in place of bytes
#pragma tool flag -o BUSY add up only those since the disk completed another
#pragma tool flag -P PERCENT give those as a share of the interval
#pragma tool flag -Z ZONE print the cgroup
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool operand INTERVAL:int=5 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note I/O counts when it completes. Overhead: a few events for every disk I/O.

inline int is_watched = (DEVICE == "" || args[1]->dev_statname == DEVICE) &&
    (FILE == "" || args[2]->fi_pathname == FILE) && (MOUNT == "" || args[2]->fi_mount == MOUNT);

inline int is_busy_time = BUSY || PERCENT;
inline int load = `hp_avenrun[0] * 100 / 65536;

uint64_t last_done[dev_t], bytes_read, bytes_written;

BEGIN
{
	reported = timestamp;
	printf("Tracing... Ctrl-C to end.\n");
}

io:::start
/is_watched && in_cgroup[tid]/
{
	began[arg0] = timestamp;
	cgroup[arg0] = ZONE ? cgroupname : "";
	user[arg0] = uid_if_known;
	process[arg0] = pid_if_known;
	parent[arg0] = ppid_if_known;
	name[arg0] = name_if_known;
}

io:::done
/began[arg0]/
{
	this->other = last_done[args[0]->b_edev];
	this->since = is_busy_time && this->other > began[arg0] ? this->other : began[arg0];
	this->direction = args[0]->b_flags & B_READ ? "R" : "W";
	bytes_read += this->direction == "R" ? args[0]->b_bcount : 0;
	bytes_written += this->direction == "W" ? args[0]->b_bcount : 0;
	@io[cgroup[arg0], user[arg0], process[arg0], parent[arg0], name[arg0], args[1]->dev_statname,
	    args[1]->dev_major, args[1]->dev_minor, this->direction] =
	    sum(ELAPSED || is_busy_time ? (timestamp - this->since) / 1000 : args[0]->b_bcount);
	began[arg0] = user[arg0] = process[arg0] = parent[arg0] = 0;
	name[arg0] = 0;
	cgroup[arg0] = 0;
}

io:::done { last_done[args[0]->b_edev] = timestamp; }

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	this->disk_r = bytes_read / 1024;
	this->disk_w = bytes_written / 1024;
	this->time_s = timestamp / 1000000000;
	if (IS_CAPTURE)
		printf("%sAt %d s", KEEP ? "\n" : "\033[H\033[2J", this->time_s);
	else
		printf("%s%Y", KEEP ? "\n" : "\033[H\033[2J", walltimestamp);
	if (IS_LIVE)
		printf(", load: %d.%02d", load / 100, load % 100);
	printf(", disk_r: %d KB, disk_w: %d KB\n\n%s", this->disk_r, this->disk_w, ZONE ? "ZONE             " : "");
	printf("%5s %7s %7s %-16s %-8s MAJ MIN D %12s\n", "UID", "PID", "PPID", "CMD", "DEVICE",
	    PERCENT ? "%I/O" : BUSY ? "DISKTIME" : ELAPSED ? "ELAPSED" : "BYTES");
	if (ROWS)
		trunc(@io, ROWS);
	if (PERCENT)
		normalize(@io, (timestamp - reported) / 100000 + 1);
	if (ZONE)
		printa("%-16S %5d %7d %7d %-16S %-8S %3d %3d %s %@12d\n", @io);
	else
		printa("%s%5d %7d %7d %-16S %-8S %3d %3d %s %@12d\n", @io);
	trunc(@io);
	reported = timestamp;
	bytes_read = bytes_written = 0;
}
