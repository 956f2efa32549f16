#include "backend-tracefs/process/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LARGEST_VECTOR = 4096
};

uint64_t process_auxiliary_value(pid_t pid, uint64_t type)
{
	autofree char *path = xasprintf("/proc/%d/auxv", pid);
	STRBUF(bytes);

	strbuf_read_file(&bytes, AT_FDCWD, path, LARGEST_VECTOR);

	const Elf64_auxv_t *entries = (const void *)bytes.bytes;

	for (size_t i = 0; i < bytes.length / sizeof(*entries); i++)
		if (entries[i].a_type == type)
			return entries[i].a_un.a_val;
	return 0;
}

/* Returns false if the process ends instead. Its signals are passed on. */
static bool run_until_trap(struct target *target, enum __ptrace_request how)
{
	for (long signal = 0; signal != SIGTRAP;) {
		int status;

		if (ptrace(how, target->pid, NULL, signal) < 0 ||
		    TEMP_FAILURE_RETRY(waitpid(target->pid, &status, 0)) < 0)
			return false;
		target->has_exited = !WIFSTOPPED(status);
		if (target->has_exited)
			return false;
		signal = WSTOPSIG(status);
	}
	return true;
}

static bool run_to(struct target *target, uint64_t address)
{
	const struct instruction_set *code = instruction_set_native();
	long word = ptrace(PTRACE_PEEKTEXT, target->pid, address, NULL), trap = word;

	memcpy(&trap, &code->breakpoint, code->breakpoint_size);
	return ptrace(PTRACE_POKETEXT, target->pid, address, trap) == 0 &&
	       run_until_trap(target, PTRACE_CONT) &&
	       ptrace(PTRACE_POKETEXT, target->pid, address, word) == 0 &&
	       (!code->passed_pc_offset ||
		ptrace(PTRACE_POKEUSER, target->pid, (long)code->passed_pc_offset, address) == 0);
}

/* The loader calls a function for debuggers before and after each change to its list. */
static bool run_until_consistent(struct target *target, uint64_t function, uint64_t debug)
{
	while (run_to(target, function)) {
		int state = ptrace(PTRACE_PEEKDATA, target->pid,
				   debug + offsetof(struct r_debug, r_state), NULL);

		if (state == RT_CONSISTENT)
			return true;
		if (!run_until_trap(target, PTRACE_SINGLESTEP))
			break;
	}
	return false;
}

int target_load_libraries(struct target *target, struct objects *objects, struct diag *diag)
{
	uint64_t base = process_auxiliary_value(target->pid, AT_BASE), within;

	if (!target->is_held || target->has_libraries || !base)
		return 0;
	target->has_libraries = true;

	struct space *space = space_read(objects, target->pid);

	space_open_files(space);

	struct object *loader = space_locate(space, base, &within);
	const struct user_symbol *function =
		loader ? object_symbol_named(loader, "_dl_debug_state") : NULL;
	const struct user_symbol *debug = function ? object_symbol_named(loader, "_r_debug") : NULL;

	space_free(space);
	if (debug ? run_until_consistent(target, base + function->address, base + debug->address)
		  : run_to(target, process_auxiliary_value(target->pid, AT_ENTRY)))
		return 0;
	if (target->has_exited)
		return diag_fail(diag, "the command ended before its libraries were loaded");
	return diag_errno(diag, "cannot follow the loading of the command's libraries");
}
