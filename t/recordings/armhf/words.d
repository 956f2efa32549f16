/* For t/workloads/words.c. */

struct part {
	char *base;
	size_t length;
};

BEGIN
{
	printf("long %d\n", sizeof(long));
}

syscall::writev:entry
/arg0 == 777/
{
	this->parts = (struct part *)copyin(arg1, 2 * sizeof(struct part));
	printf("writev %d %d %s\n", this->parts[0].length, this->parts[1].length,
	    copyinstr((uintptr_t)this->parts[1].base));
	self->has_begun = 1;
}

/* Arm passes an offset in two registers, the first of them even. */
syscall::pread64:entry
/arg0 == 777/
{
	printf("offset %x\n", sizeof(long) == 8 ? arg3 : arg4 | arg5 << 32);
}

syscall::clock_gettime*:entry
/self->has_begun/
{
	printf("clock %d\n", arg0);
}

syscall::getuid*:return
/self->has_begun/
{
	printf("uid %d\n", arg0);
}

syscall::mmap*:return
/self->has_begun/
{
	printf("mmap %x %d\n", arg0, arg0 > 0);
}
