#include "backend-tracefs/kernel/kernel_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/arch/page_tables.h"
#include "backend-tracefs/tracefs/confinement.h"

enum {
	LARGEST_NOTES = 1 << 20,
	NOTE_ALIGNMENT = 4
};

/* /proc/kcore is a core file of the running kernel. */
struct kernel_memory {
	int fd;
	bool has_tables;
	struct page_tables tables;
	size_t segment_count;
	ElfW(Phdr) segments[];
};

static bool has_physical_address(const ElfW(Phdr) * segment)
{
	return segment->p_paddr != (ElfW(Addr)) - 1;
}

static const ElfW(Phdr) * find_segment(const struct kernel_memory *memory, uint64_t address,
				       bool is_physical, uint64_t *offset)
{
	for (size_t i = 0; i < memory->segment_count; i++) {
		const ElfW(Phdr) *segment = &memory->segments[i];

		*offset = address - (is_physical ? segment->p_paddr : segment->p_vaddr);
		if (segment->p_type == PT_LOAD && *offset < segment->p_memsz &&
		    (!is_physical || has_physical_address(segment)))
			return segment;
	}
	return NULL;
}

/* Returns how many bytes it got. Where nothing is mapped, those are zeros. */
static size_t read_core(const struct kernel_memory *memory, uint64_t address, bool is_physical,
			void *bytes, size_t size)
{
	uint64_t offset;
	const ElfW(Phdr) *segment = find_segment(memory, address, is_physical, &offset);
	ssize_t got = segment ? pread(memory->fd, bytes, MIN(size, segment->p_memsz - offset),
				      segment->p_offset + offset)
			      : 0;

	return MAX(got, 0);
}

static bool read_entry(void *context, uint64_t address, bool is_physical, uint64_t *entry)
{
	return read_core(context, address, is_physical, entry, sizeof(*entry)) == sizeof(*entry);
}

static bool translate(struct kernel_memory *memory, uint64_t address, uint64_t *physical)
{
	return page_tables_translate(&memory->tables, (struct entry_reader){ read_entry, memory },
				     address, physical);
}

/* Under Xen the entries hold other numbers, so the tables must be seen to map themselves. */
static bool tables_are_sound(struct kernel_memory *memory)
{
	uint64_t last = memory->tables.root + getpagesize() - sizeof(uint64_t);
	uint64_t physical, by_virtual, by_physical;

	return translate(memory, last, &physical) && read_entry(memory, last, false, &by_virtual) &&
	       read_entry(memory, physical, true, &by_physical) && by_virtual == by_physical;
}

static void find_tables(struct kernel_memory *memory, const ElfW(Phdr) * segment)
{
	static const char name[] = "VMCOREINFO";
	size_t size = MIN(segment->p_filesz, LARGEST_NOTES);
	autofree char *notes = xcalloc(size + 1, 1);
	ssize_t got = pread(memory->fd, notes, size, segment->p_offset);
	const char *note = got > 0 ? memmem(notes, got, name, sizeof(name)) : NULL;
	const char *text = note ? note + roundup(sizeof(name), NOTE_ALIGNMENT) : NULL;

	memory->has_tables =
		text && page_tables_describe(&memory->tables, text) && tables_are_sound(memory);
}

struct kernel_memory *kernel_memory_open(struct diag *diag)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	ElfW(Ehdr) header;

	if (fd >= 0 && read(fd, &header, sizeof(header)) == sizeof(header)) {
		ssize_t size = header.e_phnum * sizeof(ElfW(Phdr));
		struct kernel_memory *memory = xcalloc(1, sizeof(*memory) + size);

		if (pread(fd, memory->segments, size, header.e_phoff) == size) {
			memory->segment_count = header.e_phnum;
			memory->fd = fd;
			for (size_t i = 0; i < memory->segment_count; i++)
				if (memory->segments[i].p_type == PT_NOTE)
					find_tables(memory, &memory->segments[i]);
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

/*
 * For a hole or a device's memory the file has zeros, or in Linux 6.1 what was read before. So
 * the page tables must map the address, and zeros are read again from the RAM that they name.
 * Without those, zeros are believed only in RAM's own segments.
 */
static size_t read_in_page(struct kernel_memory *memory, uint64_t address, uint8_t *bytes,
			   size_t size)
{
	size_t got = read_core(memory, address, false, bytes, size);
	uint64_t physical, offset;

	if (!got)
		return 0;

	bool is_ram = has_physical_address(find_segment(memory, address, false, &offset));
	bool is_zero = !bytes[0] && !memcmp(bytes, bytes + 1, got - 1);

	if (!memory->has_tables)
		return is_ram || !is_zero ? got : 0;
	if (is_ram && !is_zero)
		return got;
	if (!translate(memory, address, &physical))
		return 0;
	return is_zero ? read_core(memory, physical, true, bytes, got) : got;
}

size_t kernel_memory_read(struct kernel_memory *memory, uint64_t address, void *bytes, size_t size)
{
	size_t page = getpagesize(), done = 0;

	for (size_t got = 1; got && done < size; done += got)
		got = read_in_page(memory, address + done, (uint8_t *)bytes + done,
				   MIN(size - done, page - (address + done) % page));
	return done;
}
