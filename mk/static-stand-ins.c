/*
 * static-stand-ins.c - keeps out of the static build the parts of archives that it never runs.
 *
 * An archive's member comes whole, for the sake of one name. Each definition here is weak, so it
 * gives way if a version of the library needs that member for more.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>

#define WEAK __attribute__((weak))

static void never_called(void)
{
	abort();
}

#define LEFT_OUT(name) WEAK __attribute__((alias("never_called"))) void name(void)

/* libdw's table for each processor names a disassembler. */
LEFT_OUT(bpf_disasm);
LEFT_OUT(i386_disasm);
LEFT_OUT(riscv_disasm);
LEFT_OUT(x86_64_disasm);

/* libbpf's code for types can also pass them to and from bpf(2). */
LEFT_OUT(bpf_btf_get_fd_by_id);
LEFT_OUT(bpf_btf_load);
LEFT_OUT(bpf_obj_get_info_by_fd);

/* libbpf keeps these with its loader of BPF programs. dtracefs turns its messages off. */
WEAK void libbpf_print(void);

void libbpf_print(void)
{
}

WEAK libbpf_print_fn_t libbpf_set_print(__attribute__((unused)) libbpf_print_fn_t fn)
{
	return NULL;
}

/* A result is a pointer, a negated error number, or NULL with errno set. */
WEAK long libbpf_get_error(const void *ptr)
{
	enum {
		LARGEST_ERROR = 4095
	};

	if ((unsigned long)ptr >= (unsigned long)-LARGEST_ERROR)
		errno = -(long)ptr;
	else if (ptr)
		return 0;
	return -errno;
}
