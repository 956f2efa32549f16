#pragma D option quiet

syscall::write:entry
/pid == $target/
{
	printf("%Y %s %d\n", walltimestamp, execname, arg2);
	@[ustack()] = count();
}
