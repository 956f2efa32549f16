#pragma tool summary Show the calls under a kernel function, nested and timed
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -m DEEPEST:int show only this many levels
#pragma tool flag -C ON_CPU count only time on a CPU
#pragma tool flag -D UNTIMED print no durations
#pragma tool flag -P COMM print the name of the thread
#pragma tool flag -t TIME print the time in seconds
#pragma tool flag -a ALL the same as -Pt
#pragma tool always -HT
#pragma tool operand PATTERN:string the kernel functions to start from, as a glob
#pragma tool operand CALLEES:string the functions to show under them, as a glob
#pragma tool note Overhead: two events for every call that matches either glob, wherever it is
#pragma tool note made. Their cost is part of the times.

self int depth, level;
self uint64_t began[int];

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);
inline uint64_t now = ON_CPU ? vtimestamp : timestamp;
inline uint64_t duration_us = (now - self->began[self->depth]) / 1000;
inline int and_ns = (now - self->began[self->depth]) % 1000;
inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline int indent = 2 * self->depth - 2;

BEGIN
{
	printf("%sCPU %s", TIME || ALL ? "         TIMEs " : "", COMM || ALL ? "COMM             " : "");
	printf("%7s %s| FUNCTION CALLS\n", "TID", UNTIMED ? "" : "      DURATION ");
}

/* After a drop the depth starts afresh. */
fbt::$1:entry /is_watched && !self->depth/ { this->is_root = 1; self->depth = 0; }

/* Interrupts are not part of the call that they land on. */
fbt::$1:entry, fbt::$2:entry
/self->depth ? ipl_if_known == self->level : this->is_root/
{
	self->level = ipl_if_known;
	self->began[++self->depth] = now;
}

fbt::$1:entry, fbt::$2:entry, fbt::$1:return, fbt::$2:return
/self->depth && ipl_if_known == self->level && (!DEEPEST || self->depth <= DEEPEST)/
{
	if (TIME || ALL)
		printf("%7d.%06d ", time_s, and_us);
	printf("%3d ", cpu);
	if (COMM || ALL)
		printf("%-16S ", execname);
	printf("%7d ", tid);
	if (probename == "entry") {
		printf("%*s| %*s%s() {\n", UNTIMED ? 0 : 15, "", indent, "", probefunc);
	} else {
		if (!UNTIMED)
			printf("%7d.%03d us ", duration_us, and_ns);
		printf("| %*s} /* %s */\n", indent, "", probefunc);
	}
}

fbt::$1:return, fbt::$2:return
/self->depth && ipl_if_known == self->level/
{
	self->began[self->depth--] = 0;
}
