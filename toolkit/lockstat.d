#pragma tool summary Add up the time that threads wait for kernel locks
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -s STACKS by kernel stack in place of the lock
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note Overhead: two events for every wait, and none for a lock that is free.
#pragma tool no-incident

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

lockstat:::*-block, lockstat:::*-spin
/is_process[NAME] || execname == NAME/
{
	if (STACKS)
		@by_stack[probename, stack()] = sum(arg1);
	else {
		@time[probename, execname, arg0] = sum(arg1);
		@waits[probename, execname, arg0] = count();
	}
}

END /STACKS/ { printa("%s%k  %@d ns\n\n", @by_stack); }

END /!STACKS/
{
	printf("%-14s %-16s %-32s %14s %8s\n", "EVENT", "COMM", "LOCK", "TIMEns", "COUNT");
	printa("%-14s %-16S %-32a %@14d %@8d\n", @time, @waits);
}
