#include "backend-tracefs/offline/input/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend-tracefs/offline/input/temporary_file.h"

enum {
	COPY_SIZE = 1 << 16,
	PATIENCE = 100,		/* milliseconds */
	RELEASE_STEP = 1 << 20, /* a multiple of every page size */
	RELEASE_AGAIN = 4 * RELEASE_STEP,
	RELEASE_ALL_STEP = 64 * RELEASE_STEP,
};

static int refuse_size(const struct input_file *file, struct diag *diag)
{
	return diag_fail(diag,
			 "%s is too large for a 32-bit dtracefs: replay it on a 64-bit machine",
			 file->name);
}

int input_file_note_progress(const struct input_file *file, double share, struct diag *diag)
{
	if (!file->watcher || file->watcher->note(file->watcher, file->size, share))
		return 0;
	return diag_fail(diag, "interrupted while %s was read", file->name);
}

static bool starts_stream(const struct input_file *file)
{
	char first[sizeof(STREAM_MAGIC)] = "";

	return pread(file->fd, first, strlen(STREAM_MAGIC), 0) > 0 && !strcmp(first, STREAM_MAGIC);
}

/* A pipe may be silent for ever, and a signal does not end a read(2) of it. */
static int replace_with_copy(struct input_file *file, struct diag *diag)
{
	autoclose int stream = file->fd;
	autofree char *buffer = xmalloc(COPY_SIZE);

	file->size = 0;
	file->fd = open_temporary_file(diag);
	if (file->fd < 0)
		return -1;
	while (input_file_note_progress(file, 0, diag) == 0) {
		if (poll(&(struct pollfd){ stream, .events = POLLIN }, 1, PATIENCE) <= 0)
			continue;

		ssize_t count = read(stream, buffer, COPY_SIZE);

		if (count < 0 && errno == EAGAIN)
			continue;
		if (count <= 0)
			return count ? diag_errno(diag, "cannot read %s", file->name) : 0;
		if (write_temporary_file(file->fd, buffer, count, file->size, diag) < 0)
			break;
		file->size += count;
		if (file->size > SSIZE_MAX)
			return refuse_size(file, diag);
		if (file->size - count < strlen(STREAM_MAGIC) && starts_stream(file)) {
			file->rest = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
			return file->rest < 0 ? diag_errno(diag, "cannot read %s", file->name) : 0;
		}
	}
	return -1;
}

static int map(struct input_file *file, struct diag *diag)
{
	struct stat status;

	if (fstat(file->fd, &status) < 0)
		return diag_errno(diag, "cannot read %s", file->name);
	if (status.st_size > SSIZE_MAX)
		return refuse_size(file, diag);
	file->size = status.st_size;

	/* The kernel's own files, such as `trace`, claim to be regular and empty. */
	bool is_mappable =
		S_ISREG(status.st_mode) && file->size && lseek(file->fd, 0, SEEK_CUR) == 0;

	if (!is_mappable && replace_with_copy(file, diag) < 0)
		return -1;
	if (!file->size)
		return diag_fail(diag, "%s is empty", file->name);

	void *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);

	if (bytes == MAP_FAILED && errno == ENOMEM && sizeof(void *) < sizeof(uint64_t))
		return refuse_size(file, diag);
	if (bytes == MAP_FAILED)
		return diag_errno(diag, "cannot map %s", file->name);
	file->bytes = bytes;
	return 0;
}

int input_file_open(struct input_file *file, const char *path, struct parse_watcher *watcher,
		    struct diag *diag)
{
	bool is_stdin = !strcmp(path, "-");

	*file = (struct input_file){
		.name = is_stdin ? "standard input" : path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
		.watcher = watcher,
	};
	if (file->fd < 0)
		return diag_errno(diag, "cannot open %s", file->name);
	if (map(file, diag) == 0)
		return 0;
	input_file_close(file);
	return -1;
}

int input_file_replace(struct input_file *file, int fd, struct diag *diag)
{
	input_file_close(file);
	*file = (struct input_file){ .name = file->name, .fd = fd, .watcher = file->watcher };
	return map(file, diag);
}

size_t input_file_read(const struct input_file *file, void *bytes, size_t size, uint64_t offset)
{
	if (file->fd >= 0) {
		ssize_t count = TEMP_FAILURE_RETRY(pread(file->fd, bytes, size, offset));

		return MAX(count, 0);
	}
	size = MIN(size, file->size - offset);
	memcpy(bytes, file->bytes + offset, size);
	return size;
}

void input_file_release(const struct input_file *file, size_t *released, size_t position)
{
	size_t start = *released / RELEASE_STEP * RELEASE_STEP;
	size_t end = position / RELEASE_STEP * RELEASE_STEP;

	if (file->fd < 0 || end <= start || end > file->size)
		return;
	/* A look back at one byte, such as a thread's name, can map 2 MiB again. */
	if (end / RELEASE_ALL_STEP > start / RELEASE_ALL_STEP)
		start = 0;
	start -= MIN(start, RELEASE_AGAIN);
	madvise((void *)(file->bytes + start), end - start, MADV_DONTNEED);
	*released = end;
}

void input_file_close(struct input_file *file)
{
	if (file->fd < 0)
		return;
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	if (file->rest)
		close(file->rest);
	close(file->fd);
	file->fd = -1;
}
