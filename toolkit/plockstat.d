#pragma tool summary Add up the time that a process waits for its locks, or holds them
#pragma tool flag -p PID:process this process
#pragma tool flag -C WAITS waits for locks, as with no other choice
#pragma tool flag -H HOLDS the time for which they are held
#pragma tool flag -A ALL both
#pragma tool flag -s DEPTH:int print this many frames of each stack in place of the caller
#pragma tool flag -n ROWS:int with -s, print only this many of the largest
#pragma tool flag -e SECONDS:duration stop after this long
#pragma tool operand COMMAND:command= run this
#pragma tool note It needs -p or a command. A wait on a condition ends a hold.
#pragma tool note Overhead: high; traps in every call on a mutex or rwlock, contended or not.
#pragma tool no-incident

inline int shows_waits = WAITS || ALL || !HOLDS;
inline int shows_holds = HOLDS || ALL;
inline string kind = probename[0] == 'm' ? "mutex" : "rwlock";

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

plockstat$target:::*-block /shows_waits/ { self->blocked = timestamp; }

plockstat$target:::*-blocked
/shows_waits && self->blocked/
{
	this->event = strjoin(kind, "-wait");
	this->took = timestamp - self->blocked;
	self->blocked = 0;
}

/* Of a lock that a thread takes again, only the outermost hold counts. */
plockstat$target:::*-acquire /shows_holds && !self->depth[arg0]++/ { self->since[arg0] = timestamp; }

plockstat$target:::*-release
/shows_holds && self->depth[arg0] && !--self->depth[arg0]/
{
	this->event = strjoin(kind, "-hold");
	this->took = timestamp - self->since[arg0];
	self->since[arg0] = 0;
}

plockstat$target:::*-blocked, plockstat$target:::*-release
/this->event != ""/
{
	if (DEPTH) {
		@stack_ns[this->event, usym(arg0), ustack(DEPTH ? DEPTH : 1)] = sum(this->took);
	} else {
		@time_ns[this->event, usym(arg0), ufunc(ucaller)] = sum(this->took);
		@count[this->event, usym(arg0), ufunc(ucaller)] = count();
	}
}

END /DEPTH/
{
	if (ROWS)
		trunc(@stack_ns, ROWS);
	printa("%s %A%k  %@d ns\n\n", @stack_ns);
}

END /!DEPTH/
{
	printf("%-12s %-28s %-28s %14s %8s\n", "EVENT", "LOCK", "CALLER", "TIMEns", "COUNT");
	printa("%-12s %-28A %-28A %@14d %@8d\n", @time_ns, @count);
}
