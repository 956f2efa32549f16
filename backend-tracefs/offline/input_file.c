#include "backend-tracefs/offline/input_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	COPY_SIZE = 1 << 16,
	RELEASE_STEP = 1 << 20, /* a multiple of every page size */
};

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int open_temporary_file(struct diag *diag)
{
	autofree char *path = xasprintf("%s/dtracefs-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return diag_errno(diag, "cannot make a temporary file in %s (set TMPDIR)",
				  temporary_folder());
	unlink(path);
	return fd;
}

int write_temporary_file(int fd, const void *bytes, size_t size, uint64_t offset, struct diag *diag)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, offset + done);

		if (count < 0)
			return diag_errno(diag, "cannot write a temporary file in %s (set TMPDIR)",
					  temporary_folder());
		done += count;
	}
	return 0;
}

static int replace_with_copy(struct input_file *file, struct diag *diag)
{
	autoclose int stream = file->fd;
	autofree char *buffer = xmalloc(COPY_SIZE);
	ssize_t count;

	file->fd = open_temporary_file(diag);
	if (file->fd < 0)
		return -1;
	for (file->size = 0; (count = read(stream, buffer, COPY_SIZE)) > 0; file->size += count) {
		if (write_temporary_file(file->fd, buffer, count, file->size, diag) < 0)
			return -1;
	}
	return count < 0 ? diag_errno(diag, "cannot read %s", file->name) : 0;
}

static int map(struct input_file *file, struct diag *diag)
{
	struct stat status;

	if (fstat(file->fd, &status) < 0)
		return diag_errno(diag, "cannot read %s", file->name);
	file->size = status.st_size;

	/* The kernel's own files, such as `trace`, claim to be regular and empty. */
	bool is_mappable =
		S_ISREG(status.st_mode) && file->size && lseek(file->fd, 0, SEEK_CUR) == 0;

	if (!is_mappable && replace_with_copy(file, diag) < 0)
		return -1;
	if (!file->size)
		return diag_fail(diag, "%s is empty", file->name);

	void *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);

	if (bytes == MAP_FAILED)
		return diag_errno(diag, "cannot map %s", file->name);
	file->bytes = bytes;
	return 0;
}

int input_file_open(struct input_file *file, const char *path, struct diag *diag)
{
	bool is_stdin = !strcmp(path, "-");

	*file = (struct input_file){
		.name = is_stdin ? "standard input" : path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (file->fd < 0)
		return diag_errno(diag, "cannot open %s", file->name);
	if (map(file, diag) == 0)
		return 0;
	input_file_close(file);
	return -1;
}

void input_file_release(const struct input_file *file, size_t *released, size_t position)
{
	size_t start = *released / RELEASE_STEP * RELEASE_STEP;
	size_t end = position / RELEASE_STEP * RELEASE_STEP;

	if (file->fd < 0 || end <= start || end > file->size)
		return;
	madvise((void *)(file->bytes + start), end - start, MADV_DONTNEED);
	*released = end;
}

void input_file_close(struct input_file *file)
{
	if (file->fd < 0)
		return;
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	close(file->fd);
	file->fd = -1;
}
