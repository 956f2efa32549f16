BEGIN
{
	printf("%d %d %Y %d", $pid == pid, $target, walltimestamp, rand());
	print(`init_uts_ns.ns.count);
}

tick-100ms
/!ticked++/
{
	trace(`jiffies);
}

fbt::vfs_read:entry
/pid == $target && arg2 == 100/
{
	printf("%s %s", curthread->comm, stringof(args[0]->f_path.dentry->d_name.name));
	print(args[0]->f_path);
	@stacks[stack(), ustack(1)] = count();
}

pid$target:libc:write:entry
{
	@written[probemod, probefunc] = sum(arg2);
}

sdt:sched::sched_process_exit
{
	trace(args->comm);
}

profile-97
/pid == $target && arg1/
{
	@samples[umod(arg1)] = count();
}

END
{
	trace(timestamp);
}
