BEGIN { printf("  UID     PID COMM              FD PATH\n"); }
syscall::open:entry, syscall::creat:entry { self->path = arg0; }
syscall::openat:entry, syscall::openat2:entry { self->path = arg1; }

syscall::open:return, syscall::creat:return, syscall::openat:return, syscall::openat2:return
/self->path/
{
	printf("%5d %7d %-16s %3d %s\n", uid, pid, execname, (int)arg0, copyinstr(self->path));
	self->path = 0;
}
