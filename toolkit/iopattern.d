#pragma tool summary Show how much disk I/O is random and how much sequential
#pragma tool flag -d DEVICE:string only this disk, such as sda
#pragma tool flag -f FILE:string only this file, by its full path
#pragma tool flag -m MOUNT:string only files under this mount point
#pragma tool flag -v DATE print the date
#pragma tool operand INTERVAL:int=1 seconds between reports
#pragma tool operand COUNT:int= stop after this many reports
#pragma tool note I/O is sequential if it starts where the last that was submitted to its disk
#pragma tool note ended. Overhead: a few events for every disk I/O.

inline int is_watched = (DEVICE == "" || args[1]->dev_statname == DEVICE) &&
    (FILE == "" || args[2]->fi_pathname == FILE) && (MOUNT == "" || args[2]->fi_mount == MOUNT);

uint64_t next_block[dev_t], requests, sequential, smallest, largest, bytes[int];

BEGIN
{
	printf("%s%%RAN %%SEQ %6s %7s %7s %7s %8s %8s\n", DATE ? "TIME                 " : "",
	    "COUNT", "MIN", "MAX", "AVG", "KR", "KW");
}

io:::start
/is_watched && in_cgroup[tid]/
{
	this->size = args[0]->b_bcount;
	requests++;
	this->is_sequential = args[0]->b_blkno && args[0]->b_blkno == next_block[args[0]->b_edev];
	sequential += this->is_sequential;
	smallest = smallest && smallest < this->size ? smallest : this->size;
	largest = largest > this->size ? largest : this->size;
	bytes[args[0]->b_flags & B_READ ? B_READ : B_WRITE] += this->size;

	/* For --top and the other views. */
	this->pattern = this->is_sequential ? "sequential" : "random";
	@requests[this->pattern] = count();
	@bytes[this->pattern] = sum(this->size);
}

io:::start { next_block[args[0]->b_edev] = args[0]->b_blkno + args[0]->b_bcount / 512; }

tick-$1s /++reports == COUNT/ { exit(0); }

tick-$1s, END
{
	this->sequential = requests ? sequential * 100 / requests : 0;
	this->random = requests ? 100 - this->sequential : 0;
	this->average = requests ? (bytes[B_READ] + bytes[B_WRITE]) / requests : 0;
	this->read_kb = bytes[B_READ] / 1024;
	this->written_kb = bytes[B_WRITE] / 1024;
	if (DATE)
		printf("%-20Y ", walltimestamp);
	printf("%4d %4d %6d %7d %7d %7d %8d %8d\n", this->random, this->sequential, requests, smallest,
	    largest, this->average, this->read_kb, this->written_kb);
	trunc(@requests);
	trunc(@bytes);
	requests = sequential = smallest = largest = bytes[B_READ] = bytes[B_WRITE] = 0;
}
