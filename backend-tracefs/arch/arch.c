#include "backend-tracefs/arch/arch.h"

#include <fnmatch.h>
#include <seccomp.h>

#include "dcore/base/alloc.h"

static const struct arch arches[] = {
	{
		.machine = "x86_64",
		.abi = SCMP_ARCH_X86_64,
		.result_register = "%ax",
		.current_task_names = { "current_task", "pcpu_hot" },
		.compat_abi = SCMP_ARCH_X86,
		.compat_execve = 11,
		.compat_marker = "/proc/sys/abi/vsyscall32",
		.compat_exec = "compat_start_thread",
		.compat_dispatch = "ia32_sys_call",
		.compat_status = "thread_info.status",
		.compat_status_bit = 2,
		.compat_argument_offsets = { 40, 88, 96, 104, 112, 32 }, /* bx cx dx si di bp */
	},
	{
		.machine = "aarch64*",
		.abi = SCMP_ARCH_AARCH64,
		.current_task_names = { "__entry_task" },
	},
	{ .machine = "i?86",
	  .abi = SCMP_ARCH_X86,
	  .current_task_names = { "current_task", "pcpu_hot" } },
	{ .machine = "arm*", .abi = SCMP_ARCH_ARM },
	{ .machine = "riscv64", .abi = SCMP_ARCH_RISCV64 },
	{ .machine = "ppc64le", .abi = SCMP_ARCH_PPC64LE },
	{ .machine = "ppc64", .abi = SCMP_ARCH_PPC64 },
	{ .machine = "s390x", .abi = SCMP_ARCH_S390X },
};

/* Newer than libseccomp 2.5.4. Every architecture numbers them alike. */
enum {
	FIRST_NEWER_CALL = 457
};
static const char *const newer_calls[] = {
	"statmount",	    "listmount",     "lsm_get_self_attr", "lsm_set_self_attr",
	"lsm_list_modules", "mseal",	     "setxattrat",	  "getxattrat",
	"listxattrat",	    "removexattrat", "open_tree_attr",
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

int arch_syscall_number(uint32_t abi, const char *name)
{
	return seccomp_syscall_resolve_name_arch(abi, name);
}
