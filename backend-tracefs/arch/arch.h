/* arch.h - what differs between processors. */
#pragma once

#include <stdint.h>

enum {
	SYSCALL_ARGUMENTS = 6,
	SYSCALL_NUMBERS = 1024
};

struct arch {
	const char *machine; /* a glob of what uname -m says */
	/* Per-CPU variables that begin with the running task's address. NULL ends the list. */
	const char *current_task_names[3];
	/* A fetch of a function's result. Newer kernels refuse $retval if the function is void. */
	const char *result_register;
	uint32_t abi; /* libseccomp's name for its system call numbers */

	/* 32-bit processes on a 64-bit kernel. */
	uint32_t compat_abi;	     /* or 0 */
	const char *compat_marker;   /* a file that exists if the kernel runs them */
	const char *compat_exec;     /* the function that starts one */
	const char *compat_dispatch; /* a function (registers, number) that makes its calls */
	const char *compat_status;   /* a task's member with a bit that is set during its calls */
	uint32_t compat_status_bit;
	int compat_execve;				    /* that call's number */
	uint8_t compat_argument_offsets[SYSCALL_ARGUMENTS]; /* in the registers */
};

/* NULL for a machine that is NULL or not known. */
const struct arch *arch_find(const char *machine);
/* The caller frees the name. NULL if no call has the number. */
char *arch_syscall_name(uint32_t abi, int number);
int arch_syscall_number(uint32_t abi, const char *name);
