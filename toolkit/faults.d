#pragma tool summary Count page faults by process
#pragma tool flag -n NAME:string only processes of this name
#pragma tool flag -p PID:int only this process
#pragma tool note MAJOR faults had to read the page, and are among the FAULTS.
#pragma tool note Overhead: a kretprobe on every page fault.

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

vminfo:::as_fault, vminfo:::maj_fault
/is_process[NAME] && (!PID || pid == PID)/
{
	if (probename == "as_fault")
		@all[pid, execname] = sum(arg0);
	else
		@major[pid, execname] = sum(arg0);
}

END
{
	printf("%7s %-16s %10s %10s\n", "PID", "CMD", "FAULTS", "MAJOR");
	printa("%7d %-16S %@10d %@10d\n", @all, @major);
}
