#pragma tool summary Show the calls under a kernel function, nested and timed
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -m DEEPEST:int show only this many levels
#pragma tool operand PATTERN:string the kernel functions to start from, as a glob
#pragma tool operand CALLEES:string the functions to show under them, as a glob
#pragma tool note Overhead: two events for every call that matches either glob, wherever it is made.
#pragma tool note Their cost is part of the times.

self int depth, level;

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);
inline int is_shown = !DEEPEST || self->depth <= DEEPEST;

BEGIN { printf("%3s %7s %14s | FUNCTION CALLS\n", "CPU", "TID", "DURATION"); }

fbt::$1:entry /is_watched/ { this->is_root = 1; }

/* Interrupts are not part of the call that they land on. */
fbt::$1:entry, fbt::$2:entry
/self->depth ? ipl == self->level : this->is_root/
{
	self->level = ipl;
	self->began[++self->depth] = timestamp;
	if (is_shown)
		printf("%3d %7d %14s | %*s%s() {\n", cpu, tid, "", 2 * self->depth - 2, "", probefunc);
}

fbt::$1:return, fbt::$2:return
/self->depth && ipl == self->level/
{
	this->took = timestamp - self->began[self->depth];
	if (is_shown)
		printf("%3d %7d %7d.%03d us | %*s} /* %s */\n", cpu, tid, this->took / 1000,
		    this->took % 1000, 2 * self->depth - 2, "", probefunc);
	self->began[self->depth--] = 0;
}
