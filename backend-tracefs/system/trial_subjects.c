#include "backend-tracefs/system/trial_subjects.h"

#include <link.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

int call_trial_function(void)
{
	int fd = eventfd(0, EFD_CLOEXEC);

	close(fd);
	return fd;
}

void rename_trial(void)
{
	prctl(PR_SET_NAME, TRIAL_NAME);
}

/* The kernel cannot probe Thumb code. */
#ifdef __thumb__
__attribute__((target("arm")))
#endif
static void
probed_function(void)
{
	__asm__ volatile("nop");
}

/* The program itself is the first object. `context` turns from an address into a file offset. */
static int find_offset(struct dl_phdr_info *program, UNUSED size_t size, void *context)
{
	uintptr_t *place = context;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uintptr_t distance = *place - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && distance < segment->p_filesz) {
			*place = segment->p_offset + distance;
			return 1;
		}
	}
	return -1;
}

const char *trial_uprobe_place(struct trial *trial)
{
	uintptr_t place = (uintptr_t)probed_function;

	if (dl_iterate_phdr(find_offset, &place) != 1)
		diag_fail(trial->diag, "cannot find a function in its own file");
	return arena_printf(&trial->arena, "/proc/self/exe:%#zx", (size_t)place);
}

/* Through a pointer, so that the compiler calls the function and no copy of it. */
void pass_trial_uprobe(void)
{
	void (*volatile call)(void) = probed_function;

	call();
}
