#pragma tool summary Show each process as it ends, with its age and status
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -x FAILED only those that fail or are killed
#pragma tool flag -v DATE print the date
#pragma tool note A process older than the run has no age. Overhead: a few events for each thread.

BEGIN
{
	printf("%s", DATE ? "STRTIME              " : "");
	printf("%-16s %7s %7s %9s %s\n", "COMM", "PID", "PPID", "AGEms", "STATUS");
}

proc:::create { born[args[0]->pr_pid] = timestamp; }

/* As wait(2) has it: the signal in the low bits, and the exit status above. */
fbt::do_exit:entry { self->status = (int)arg0; }

proc:::exit
/(NAME == "" || execname == NAME) && (!FAILED || self->status)/
{
	if (DATE)
		printf("%-20Y ", walltimestamp);
	this->age_ms = born[pid] ? lltostr((timestamp - born[pid]) / 1000000) : "-";
	this->status = self->status & 0x7f ? signal_string[self->status & 0x7f] : lltostr(self->status >> 8);
	printf("%-16S %7d %7d %9s %s\n", execname, pid, ppid, this->age_ms, this->status);
}

proc:::exit { born[pid] = 0; }
