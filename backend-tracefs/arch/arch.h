/* arch.h - what differs between processors. */
#pragma once

#include "backend-tracefs/fetch/fetch.h"

enum {
	SYSCALL_ARGUMENTS = 6,
	SYSCALL_NUMBERS = 1024
};

/* The functions that do each system call. */
struct call_handlers {
	const char *prefix;
	const char *compat_prefixes[2]; /* NULL unless 32-bit calls have their own */
	bool takes_arguments; /* the call's own, and not a pointer to the caller's saved registers
			       */
	/* 32-bit calls or the kernel itself pass them too, and nothing there says whose turn it is.
	 */
	bool has_other_callers;
	uint16_t number_offset, argument_offsets[SYSCALL_ARGUMENTS]; /* in the registers */
};

/* An instruction by which 64-bit code makes a 32-bit call. Offsets are in the saved registers. */
struct compat_trap {
	uint16_t instruction;
	uint8_t pc_offset, segment_offset;
	uint16_t wide_segment; /* the code segment of 64-bit code */
};

/* Where a new thread's return from fork has no event, but its saved registers are on its stack. */
struct new_thread {
	const struct fetch *number, *status; /* at the entry of schedule_tail() */
	uint32_t compat_status_bit;
};

struct arch {
	const char *machine; /* a glob of what uname -m says */
	/* Per-CPU variables that begin with the running task's address. NULL ends the list. */
	const char *current_task_names[3];
	const char *task_register; /* that has it instead, or NULL */
	/* Where $argN may be missing. NULL ends the list, and the rest are on the stack. */
	const char *argument_registers[9];
	/* Where a function leaves its result. Newer kernels refuse $retval if the function is void.
	 */
	const char *result_register;
	const char *upper_result_register; /* of a 32-bit processor */
	const char *link_register; /* holds a function's caller at its entry, if there is one */
	const struct fetch *return_address; /* at a function's entry */
	const char *library[3]; /* its files in dcore/library/processor/. NULL ends the list. */
	uint32_t abi;		/* libseccomp's name for its system call numbers */
	uint8_t first_instruction_size; /* of a function that is built for ftrace */
	bool ftrace_may_bar_kprobes;	/* some kernels take none where ftrace patches a function */
	bool result_address_is_apart;	/* that of a large result is not passed as an argument */
	/* A uprobe's fetch of a word that is partly unreadable gets none of it. */
	bool loses_split_words;
	const struct call_handlers *handlers[3]; /* the forms that they have had, until NULL */
	const char *preserved_registers[7];	 /* by any function. NULL ends the list. */
	const struct new_thread *new_thread;	 /* or NULL */

	/* 32-bit processes on a 64-bit kernel. */
	const char *compat_marker;	  /* a file that exists if the kernel runs them, or NULL */
	enum kernel_function compat_exec; /* the function that starts one */
	enum kernel_function
		compat_dispatch; /* a function that makes its calls, given the registers */
	const struct fetch *compat_number; /* the call's number there */
	enum kernel_member
		compat_status; /* a task's member with a bit that is set during its calls */
	uint32_t compat_status_bit;
	const struct compat_trap *compat_trap;		     /* or NULL */
	uint32_t compat_abi;				     /* or 0 */
	int compat_execve;				     /* that call's number */
	uint16_t compat_argument_offsets[SYSCALL_ARGUMENTS]; /* in the registers */
	bool dispatch_has_result;			     /* that function returns the call's */
	bool exec_keeps_number; /* an exec returns under the old program's number for it */

	bool kretprobes_lack_stack; /* no stack pointer is saved, and no stack trace is right */
	bool kprobes_end_stacks;    /* see capture/entry_stack.h */
};

/* NULL for a machine that is NULL or not known. */
const struct arch *arch_find(const char *machine);
/* The caller frees the name. NULL if no call has the number. */
char *arch_syscall_name(uint32_t abi, int number);
int arch_syscall_number(uint32_t abi, const char *name);
bool arch_is_exec(uint32_t abi, int64_t number);
/* Whether Linux has a call of that name, but only for other processors. */
bool arch_lacks_syscall(uint32_t abi, const char *name);
