#pragma tool summary Show the distribution of the time that kernel functions take
#pragma tool flag -p PID:int only this process
#pragma tool flag -L TID:int only this thread
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool flag -u MICROSECONDS in microseconds, not nanoseconds
#pragma tool operand PATTERN:string kernel functions, as a glob
#pragma tool note Overhead: two events for every call, whose cost is part of the time.

self int depth[string];

inline int is_watched = (!PID || pid == PID) && (!TID || tid == TID);

BEGIN { printf("Tracing %S, in %s... Ctrl-C to end.\n", PATTERN, MICROSECONDS ? "us" : "ns"); }

/* The depth tells apart calls of a function within itself. After a drop it starts afresh. */
fbt::$1:entry /is_watched && !self->depth[probefunc]/ { self->depth[probefunc] = 0; }
fbt::$1:entry /is_watched/ { self->began[probefunc, ++self->depth[probefunc]] = timestamp; }

fbt::$1:return
/self->depth[probefunc]/
{
	this->depth = self->depth[probefunc]--;
	@latency[probefunc] =
	    quantize((timestamp - self->began[probefunc, this->depth]) / (MICROSECONDS ? 1000 : 1));
	self->began[probefunc, this->depth] = 0;
}
