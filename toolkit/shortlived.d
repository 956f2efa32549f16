#pragma tool summary Add up the CPU time of processes that start and end during the run
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note A process counts under its last name, with all its threads, but not the time
#pragma tool note that its parent took to make it. Overhead: an event for every context switch.

uint64_t used[pid_t], total;

BEGIN
{
	started = timestamp;
	printf("Tracing... Ctrl-C to end.\n");
}

proc:::create { is_young[args[0]->pr_pid] = 1; }

/* The last thread fires both. */
proc:::lwp-exit, proc:::exit
/is_young[pid] && !self->is_counted/
{
	used[pid] += vtimestamp;
	self->is_counted = 1;
}

proc:::exit
/is_young[pid]/
{
	total += used[pid];
	@by_name[execname] = sum(used[pid]);
	this->ppid = ppid_if_known;
	@by_parent[this->ppid] = sum(used[pid]);
	used[pid] = is_young[pid] = 0;
}

END
{
	this->cpu_ms = total / 1000000;
	this->run_ms = (timestamp - started) / 1000000;
	printf("Short-lived processes had %d ms of CPU time in %d ms.\n", this->cpu_ms, this->run_ms);
	normalize(@by_name, 1000000);
	normalize(@by_parent, 1000000);
	printf("\n%-16s %10s\n", "COMM", "CPUms");
	printa("%-16S %@10d\n", @by_name);
	printf("\n%-16s %10s\n", "PPID", "CPUms");
	printa("%-16d %@10d\n", @by_parent);
}
