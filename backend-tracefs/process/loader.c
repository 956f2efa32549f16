#include "backend-tracefs/process/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend-tracefs/stream/byte_order.h"
#include "backend-tracefs/task/procfs.h"

enum {
	LARGEST_VECTOR = 4096,
	THUMB_BREAKPOINT = 0xde01,
	WORDS_BEFORE_STATE = 3 /* in struct r_debug */
};

uint64_t process_auxiliary_value(pid_t pid, uint64_t type)
{
	autofree char *path = xasprintf("/proc/%d/auxv", pid);
	size_t word = (size_t)procfs_bits(pid, pid) / 8 ?: sizeof(long);
	STRBUF(bytes);

	strbuf_read_file(&bytes, AT_FDCWD, path, LARGEST_VECTOR);
	for (size_t at = 0; at + 2 * word <= bytes.length; at += 2 * word)
		if (load_long((const uint8_t *)bytes.bytes + at, word, false) == type)
			return load_long((const uint8_t *)bytes.bytes + at + word, word, false);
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

static bool run_to(struct target *target, uintptr_t address)
{
	const struct instruction_set *code = instruction_set_native();
	bool is_thumb = code->has_thumb && address % 2;

	address -= is_thumb;

	long word = ptrace(PTRACE_PEEKTEXT, target->pid, address, NULL), trap = word;

	if (is_thumb)
		memcpy(&trap, &(uint16_t){ THUMB_BREAKPOINT }, sizeof(uint16_t));
	else
		memcpy(&trap, &code->breakpoint, code->breakpoint_size);
	return ptrace(PTRACE_POKETEXT, target->pid, address, trap) == 0 &&
	       run_until_trap(target, PTRACE_CONT) &&
	       ptrace(PTRACE_POKETEXT, target->pid, address, word) == 0 &&
	       (!code->passed_pc_offset ||
		ptrace(PTRACE_POKEUSER, target->pid, (long)code->passed_pc_offset, address) == 0);
}

/* The loader calls a function for debuggers before and after each change to its list. */
static bool run_until_consistent(struct target *target, uintptr_t function, uintptr_t state)
{
	/* It makes system calls between the two. */
	enum __ptrace_request onward =
		instruction_set_native()->lacks_single_step ? PTRACE_SYSCALL : PTRACE_SINGLESTEP;

	while (run_to(target, function)) {
		if ((int)ptrace(PTRACE_PEEKDATA, target->pid, state, NULL) == RT_CONSISTENT)
			return true;
		if (!run_until_trap(target, onward))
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
	if (debug ? run_until_consistent(target, base + function->address + function->is_thumb,
					 base + debug->address +
						 (uint64_t)WORDS_BEFORE_STATE *
							 object_word_size(loader))
		  : run_to(target, process_auxiliary_value(target->pid, AT_ENTRY)))
		return 0;
	if (target->has_exited)
		return diag_fail(diag, "the command ended before its libraries were loaded");
	return diag_errno(diag, "cannot follow the loading of the command's libraries");
}
