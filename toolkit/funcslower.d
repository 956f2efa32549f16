#pragma tool summary Show the calls of kernel functions that are slow
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -t TIME print the time in seconds
#pragma tool flag -a ALL the same
#pragma tool flag -C ON_CPU count only time on a CPU
#pragma tool always -HP
#pragma tool operand PATTERN:string kernel functions, as a glob
#pragma tool operand LEAST:int show calls of this many microseconds or more
#pragma tool note Overhead: two events for every call, slow or not.

self int depth[string];

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);
inline uint64_t now = ON_CPU ? vtimestamp : timestamp;
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;

BEGIN
{
	printf("%s", TIME || ALL ? "         TIMEs " : "");
	printf("%-16s %7s %12s FUNCTION\n", "COMM", "PID", "DURATIONus");
}

/* The depth tells apart calls of a function within itself. After a drop it starts afresh. */
fbt::$1:entry /is_watched && !self->depth[probefunc]/ { self->depth[probefunc] = 0; }
fbt::$1:entry /is_watched/ { self->began[probefunc, ++self->depth[probefunc]] = now; }

fbt::$1:return
/self->depth[probefunc]/
{
	this->depth = self->depth[probefunc]--;
	this->duration_us = (now - self->began[probefunc, this->depth]) / 1000;
	self->began[probefunc, this->depth] = 0;
	if (this->duration_us >= LEAST) {
		if (TIME || ALL)
			printf("%7d.%06d ", time_s, and_us);
		this->execname = name_if_known;
		this->pid = pid_if_known;
		printf("%-16S %7d %12d %s\n", this->execname, this->pid, this->duration_us, probefunc);
	}
}
