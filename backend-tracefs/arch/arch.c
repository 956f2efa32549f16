#include "backend-tracefs/arch/arch.h"

#include <fnmatch.h>
#include <seccomp.h>

#include "dcore/base/alloc.h"

#define X86_64_ARGUMENTS                 \
	{                                \
		112, 104, 96, 56, 72, 64 \
	} /* di si dx r10 r8 r9 */
#define ARM64_ARGUMENTS              \
	{                            \
		0, 8, 16, 24, 32, 40 \
	}
/* Arm's, and all others' until Linux 4.17 or later. */
#define PLAIN_HANDLERS .prefix = "sys_", .takes_arguments = true, .has_other_callers = true

static const struct call_handlers x86_64_handlers = {
	.prefix = "__x64_sys_",
	.compat_prefixes = { "__ia32_sys_", "__ia32_compat_sys_" },
	.number_offset = 120, /* orig_ax */
	.argument_offsets = X86_64_ARGUMENTS,
};

static const struct call_handlers arm64_handlers = {
	.prefix = "__arm64_sys_",
	.has_other_callers = true,
	.argument_offsets = ARM64_ARGUMENTS,
};

static const struct call_handlers old_x86_64_handlers = { PLAIN_HANDLERS,
							  .argument_offsets = X86_64_ARGUMENTS };
static const struct call_handlers old_arm64_handlers = { PLAIN_HANDLERS,
							 .argument_offsets = ARM64_ARGUMENTS };
static const struct call_handlers plain_handlers = { PLAIN_HANDLERS };

static const struct call_handlers riscv64_handlers = {
	.prefix = "__riscv_sys_",
	.number_offset = 136,				    /* a7 */
	.argument_offsets = { 280, 88, 96, 104, 112, 120 }, /* orig_a0, and a1 to a5 */
};

static const struct compat_trap int_0x80 = { 0x80cd, .pc_offset = 128, .segment_offset = 136,
					     .wide_segment = 0x33 };

/* syscallno and pstate */
static const struct new_thread arm64_new_thread = { LOAD(REGISTER("sp"), 280),
						    LOAD(REGISTER("sp"), 264), 0x10 };

/* r7 and cpsr */
static const struct new_thread arm_new_thread = { LOAD(REGISTER("sp"), 28),
						  .status = LOAD(REGISTER("sp"), 64) };

static const struct arch arches[] = {
	{
		.machine = "x86_64",
		.handlers = { &x86_64_handlers, &old_x86_64_handlers },
		.preserved_registers = { "bx", "bp", "r12", "r13", "r14", "r15" },
		.argument_registers = { "di", "si", "dx", "cx", "r8", "r9" },
		.abi = SCMP_ARCH_X86_64,
		.result_register = "ax",
		.return_address = LOAD(REGISTER("sp"), 0),
		.first_instruction_size = 5,
		.library = { "fcntl-generic.d", "registers-x86.d" },
		.current_task_names = { "current_task", "pcpu_hot" },
		.compat_abi = SCMP_ARCH_X86,
		.compat_execve = 11,
		.compat_marker = "/proc/sys/abi/vsyscall32",
		.compat_exec = FN_compat_start_thread,
		.compat_dispatch = FN_ia32_sys_call,
		.compat_number = ARG(2),
		.dispatch_has_result = true,
		.compat_status = MEMBER_task_struct_status,
		.compat_status_bit = 2,
		.compat_trap = &int_0x80,
		.compat_argument_offsets = { 40, 88, 96, 104, 112, 32 }, /* bx cx dx si di bp */
	},
	{
		.machine = "aarch64*",
		.handlers = { &arm64_handlers, &old_arm64_handlers },
		.preserved_registers = { "x19", "x20", "x21", "x22", "x23", "x24" },
		.argument_registers = { "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7" },
		.abi = SCMP_ARCH_AARCH64,
		.current_task_names = { "__entry_task" },
		.new_thread = &arm64_new_thread,
		.result_register = "x0",
		.link_register = "x30",
		.return_address = REGISTER("x30"),
		.first_instruction_size = 4,
		.result_address_is_apart = true,
		.loses_split_words = true,
		.library = { "fcntl-arm.d", "registers-arm64.d" },
		.compat_abi = SCMP_ARCH_ARM,
		.compat_execve = 11,
		.compat_exec = FN_aarch32_setup_additional_pages,
		.compat_dispatch = FN_do_el0_svc_compat,
		.compat_number = LOAD(ARG(1), 56), /* r7 */
		.exec_keeps_number = true,
		.compat_status = MEMBER_task_struct_flags,
		.compat_status_bit = 1 << 22,
		.compat_argument_offsets = ARM64_ARGUMENTS,
	},
	{ .machine = "i?86",
	  .abi = SCMP_ARCH_X86,
	  .library = { "fcntl-generic.d" },
	  .current_task_names = { "current_task", "pcpu_hot" } },
	{
		.machine = "arm*",
		.handlers = { &plain_handlers },
		.abi = SCMP_ARCH_ARM,
		.argument_registers = { "r0", "r1", "r2", "r3" },
		.result_register = "r0",
		.upper_result_register = "r1",
		.link_register = "lr",
		.return_address = REGISTER("lr"),
		.loses_split_words = true,
		.kprobes_end_stacks = true,
		.kretprobes_lack_stack = true,
		.new_thread = &arm_new_thread,
		.library = { "fcntl-arm.d" },
	},
	{
		.machine = "riscv64",
		.handlers = { &riscv64_handlers, &plain_handlers },
		.preserved_registers = { "s1", "s2", "s3", "s4" },
		.abi = SCMP_ARCH_RISCV64,
		.task_register = "tp",
		.ftrace_may_bar_kprobes = true,
		.kretprobes_lack_stack = true,
		.argument_registers = { "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7" },
		.result_register = "a0",
		.link_register = "ra",
		.return_address = REGISTER("ra"),
		.loses_split_words = true,
		.library = { "fcntl-generic.d", "registers-riscv64.d" },
	},
	{ .machine = "ppc64le", .abi = SCMP_ARCH_PPC64LE },
	{ .machine = "ppc64", .abi = SCMP_ARCH_PPC64 },
	{ .machine = "s390x", .abi = SCMP_ARCH_S390X, .library = { "fcntl-generic.d" } },
};

/* Newer than libseccomp 2.5.4. Every architecture numbers them alike. */
enum {
	FIRST_NEWER_CALL = 457
};
static const char *const newer_calls[] = {
	"statmount",	    "listmount",     "lsm_get_self_attr", "lsm_set_self_attr",
	"lsm_list_modules", "mseal",	     "setxattrat",	  "getxattrat",
	"listxattrat",	    "removexattrat", "open_tree_attr",	  "file_getattr",
	"file_setattr",	    "listns",	     "rseq_slice_yield",  "fchroot",
};

const struct arch *arch_find(const char *machine)
{
	for (size_t i = 0; machine && i < COUNT_OF(arches); i++)
		if (!fnmatch(arches[i].machine, machine, 0))
			return &arches[i];
	return NULL;
}

char *arch_syscall_name(uint32_t abi, int number)
{
	size_t newer = number - FIRST_NEWER_CALL;

	if (newer < COUNT_OF(newer_calls))
		return xstrdup(newer_calls[newer]);
	return seccomp_syscall_resolve_num_arch(abi, number);
}

bool arch_is_exec(uint32_t abi, int64_t number)
{
	return number == arch_syscall_number(abi, "execve") ||
	       number == arch_syscall_number(abi, "execveat");
}

int arch_syscall_number(uint32_t abi, const char *name)
{
	return seccomp_syscall_resolve_name_arch(abi, name);
}

bool arch_lacks_syscall(uint32_t abi, const char *name)
{
	return arch_syscall_number(abi, name) < __NR_SCMP_ERROR;
}
