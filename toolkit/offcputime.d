#pragma tool summary Add up the time that threads are blocked, by kernel stack
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -m LEAST:int ignore waits of fewer microseconds
#pragma tool flag -t ROWS:int print only this many of the largest
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note Times are in microseconds, until the thread runs again.
#pragma tool note Overhead: high; a kernel stack for every context switch.

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

sched:::sleep
/(is_process[NAME] || execname == NAME) && (!PID || pid == PID)/
{
	self->slept = timestamp;
}

sched:::on-cpu
/self->slept/
{
	this->blocked = (timestamp - self->slept) / 1000;
	self->slept = 0;
	if (this->blocked >= LEAST)
		@blocked_us[stack(), execname] = sum(this->blocked);
}

END /ROWS/ { trunc(@blocked_us, ROWS); }
END { printa("%k  %S %@d\n", @blocked_us); }
