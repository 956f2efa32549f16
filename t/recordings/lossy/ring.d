#pragma D option quiet

syscall::write:entry
/pid == $target/
{
	printf("%d\n", timestamp % 1000);
}
