#pragma tool summary Show each process as it ends, with its age and status
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -x FAILED only those that fail or are killed
#pragma tool flag -v DATE print the date
#pragma tool note A process older than the run has no age. Overhead: a few events for each thread.

uint64_t born[pid_t];
int asked[pid_t];

BEGIN
{
	printf("%s", DATE ? "STRTIME              " : "");
	printf("%-16s %7s %7s %9s %s\n", "COMM", "PID", "PPID", "AGEms", "STATUS");
}

proc:::create /!IS_CAPTURE || hasprobe("proc:::create")/ { born[args[0]->pr_pid] = timestamp; }

/* As wait(2) has it: the signal in the low bits, and the exit status above. */
fbt::do_exit:entry /!IS_CAPTURE || FAILED/ { self->status = (int)arg0; }

/* A capture has the status only of a process that asked to exit. It is kept as one more. */
syscall::exit_group:entry
/IS_CAPTURE && hasprobe("syscall::exit_group:entry") && !asked[pid]/
{
	asked[pid] = (arg0 & 0xff) + 1;
}

proc:::exit
/is_process[NAME] && (!FAILED || self->status)/
{
	if (DATE)
		printf("%-20Y ", walltimestamp);
	this->age_ms = born[pid] ? lltostr((timestamp - born[pid]) / 1000000) : "-";
	this->status = self->status & 0x7f ? signal_string[self->status & 0x7f] : lltostr(self->status >> 8);
	if (IS_CAPTURE)
		this->status = "-";
	if (IS_CAPTURE && asked[pid])
		this->status = lltostr(asked[pid] - 1);
	this->ppid = ppid_if_known;
	printf("%-16S %7d %7d %9s %s\n", execname, pid, this->ppid, this->age_ms, this->status);
}

proc:::exit { born[pid] = asked[pid] = 0; }
