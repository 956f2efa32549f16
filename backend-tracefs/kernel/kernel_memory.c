#include "backend-tracefs/kernel/kernel_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/tracefs/confinement.h"

/* /proc/kcore is a core file of the running kernel. */
struct kernel_memory {
	int fd;
	size_t segment_count;
	ElfW(Phdr) segments[];
};

struct kernel_memory *kernel_memory_open(struct diag *diag)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	ElfW(Ehdr) header;

	if (fd >= 0 && read(fd, &header, sizeof(header)) == sizeof(header)) {
		ssize_t size = header.e_phnum * sizeof(ElfW(Phdr));
		struct kernel_memory *memory = xmalloc(sizeof(*memory) + size);

		if (pread(fd, memory->segments, size, header.e_phoff) == size) {
			memory->segment_count = header.e_phnum;
			memory->fd = fd;
			return memory;
		}
		free(memory);
	}

	int error = errno;

	if (error != EPERM || check_no_lockdown(diag) == 0)
		diag_fail(diag,
			  "cannot read kernel memory through /proc/kcore (root, "
			  "CONFIG_PROC_KCORE): %s",
			  strerror(error));
	close_variable(&fd);
	return NULL;
}

void kernel_memory_close(struct kernel_memory *memory)
{
	if (memory)
		close(memory->fd);
	free(memory);
}

size_t kernel_memory_read(struct kernel_memory *memory, uint64_t address, void *bytes, size_t size)
{
	for (size_t i = 0; i < memory->segment_count; i++) {
		const ElfW(Phdr) *segment = &memory->segments[i];
		uint64_t offset = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
			ssize_t got = pread(memory->fd, bytes, MIN(size, segment->p_memsz - offset),
					    segment->p_offset + offset);

			return MAX(got, 0);
		}
	}
	return 0;
}
