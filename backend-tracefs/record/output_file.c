#include "backend-tracefs/record/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/base/alloc.h"

#define PRIVATE (S_IRUSR | S_IWUSR)

enum {
	COPY_STEP = 256 << 10
};

int output_file_open(struct output_file *file, const char *path, struct diag *diag)
{
	struct stat status;

	/* Another user may own an old file, or have it open. */
	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, W_OK) == 0)
		unlink(path);

	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, PRIVATE);

	if (fd < 0)
		return diag_errno(diag, "cannot record to %s", path);
	if (lseek(fd, 0, SEEK_SET) < 0 || fstat(fd, &status) < 0) {
		close(fd);
		return diag_fail(diag, "cannot record to %s: it must be a file or a pipe", path);
	}
	/* For an old file behind a link. It fails where files have no modes, as on FAT. */
	if (S_ISREG(status.st_mode))
		fchmod(fd, PRIVATE);
	*file = (struct output_file){ path, fd, .is_regular = S_ISREG(status.st_mode) };
	return 0;
}

int output_file_create(struct output_file *file, const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);

	*file = (struct output_file){ path, fd, .is_regular = true };
	return fd < 0 ? -1 : 0;
}

void output_file_copy(struct output_file *file, const struct output_file *original)
{
	struct output_file source = *original;
	autofree char *bytes = xmalloc(COPY_STEP);

	while (!file->error && file->size < source.size) {
		size_t size = MIN(source.size - file->size, COPY_STEP);

		output_file_read(&source, bytes, size, file->size);
		file->error = source.error;
		output_file_write(file, bytes, size, file->size);
		file->size += size;
	}
}

void output_file_close(struct output_file *file)
{
	close(file->fd);
}

void output_file_write(struct output_file *file, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size && !file->error;) {
		ssize_t count =
			pwrite(file->fd, (const char *)bytes + done, size - done, offset + done);

		if (count <= 0)
			file->error = count ? errno : EIO;
		done += count;
	}
	if (file->attend)
		file->attend(file->context);
}

void output_file_cut(struct output_file *file, uint64_t size)
{
	if (ftruncate(file->fd, size) == 0)
		file->size = size;
}

uint64_t output_file_append(struct output_file *file, struct strbuf *bytes)
{
	uint64_t start = file->size;

	output_file_write(file, bytes->bytes, bytes->length, start);
	if (file->error)
		output_file_cut(file, start);
	else
		file->size += bytes->length;
	strbuf_truncate(bytes, 0);
	return start;
}

void output_file_read(struct output_file *file, void *bytes, size_t size, uint64_t offset)
{
	errno = EIO;
	if (!file->error && pread(file->fd, bytes, size, offset) != (ssize_t)size)
		file->error = errno;
}

void output_file_sync(struct output_file *file)
{
	if (!file->error && !file->attend && fdatasync(file->fd) < 0)
		file->error = errno;
}
