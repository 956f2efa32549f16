#include "dcore/output/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	POLL_MS = 100, /* short, because the signal may go to another thread */
	MOST_POLLS = OUTPUT_PATIENCE_SECONDS * 1000 / POLL_MS
};

struct writer {
	FILE *stream;
	int fd;
	bool is_socket, has_given_up;
	const volatile sig_atomic_t *interrupted;
};

static void give_up(struct writer *writer)
{
	writer->has_given_up = true;
	if (fileno(writer->stream) != STDERR_FILENO)
		fprintf(stderr,
			"%s: the reader of the output has taken nothing for %d seconds, so the "
			"rest is lost\n",
			program_invocation_short_name, OUTPUT_PATIENCE_SECONDS);
}

static bool wait_for_room(struct writer *writer)
{
	struct pollfd room = { writer->fd, .events = POLLOUT };

	for (int polls = 0; !writer->has_given_up;) {
		int ready = poll(&room, 1, POLL_MS);

		if (ready > 0)
			return true;
		if (!ready && *writer->interrupted && ++polls == MOST_POLLS)
			give_up(writer);
	}
	errno = EINTR;
	return false;
}

/* A pipe that has room has it for PIPE_BUF bytes. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
	struct writer *writer = cookie;
	size_t done = 0;

	while (done < size && wait_for_room(writer)) {
		ssize_t count =
			writer->is_socket
				? send(writer->fd, bytes + done, size - done, MSG_DONTWAIT)
				: write(writer->fd, bytes + done, MIN(size - done, PIPE_BUF));

		if (count < 0 && errno != EAGAIN)
			break;
		done += MAX(count, 0);
	}
	return done;
}

static int close_stream(void *cookie)
{
	autofree struct writer *writer = cookie;

	if (writer->fd != fileno(writer->stream))
		close(writer->fd);
	if (fclose(writer->stream) == EOF)
		return EOF;
	errno = EINTR;
	return writer->has_given_up ? EOF : 0;
}

/* 0 for what is not a terminal. */
static unsigned terminal_device(int fd)
{
	unsigned device = 0;

	ioctl(fd, TIOCGDEV, &device);
	return device;
}

/*
 * The command of -c may share the output, and take the room first. O_NONBLOCK would be shared with
 * it too, unless the file is opened again, which only its owner and root may do. /dev/tty and
 * /dev/ptmx may then lead to another terminal.
 */
static int open_again(int fd)
{
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	int own = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (own >= 0 && terminal_device(own) == terminal_device(fd))
		return own;
	close_variable(&own);
	return fd;
}

FILE *output_guard(FILE *stream, const volatile sig_atomic_t *interrupted)
{
	int fd = fileno(stream);
	bool is_terminal = isatty(fd);
	struct stat file;

	if (fstat(fd, &file) < 0 ||
	    !(is_terminal || S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
		return stream;

	struct writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct writer){ stream, S_ISSOCK(file.st_mode) ? fd : open_again(fd),
				   S_ISSOCK(file.st_mode), .interrupted = interrupted };

	FILE *wrapped = fopencookie(
		writer, "w",
		(cookie_io_functions_t){ .write = write_stream, .close = close_stream });

	if (!wrapped)
		abort(); /* out of memory */
	/* Whoever writes traced text asks fileno() whether this is a terminal. */
	wrapped->_fileno = fd;
	setvbuf(wrapped, NULL, fd == STDERR_FILENO ? _IONBF : is_terminal ? _IOLBF : _IOFBF, 0);
	return wrapped;
}

static bool lacks_reader(const char *path)
{
	struct stat file;

	return errno == ENXIO && stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

FILE *output_open(const char *path, const volatile sig_atomic_t *interrupted)
{
	int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, fd;

	for (int polls = 0; (fd = open(path, flags | O_NONBLOCK, DEFFILEMODE)) < 0;) {
		if (!lacks_reader(path))
			return NULL;
		if (*interrupted && ++polls > MOST_POLLS) {
			errno = EINTR;
			return NULL;
		}
		poll(NULL, 0, POLL_MS);
	}
	fcntl(fd, F_SETFL, flags);

	FILE *stream = fdopen(fd, "a");

	if (!stream)
		abort(); /* out of memory */
	return output_guard(stream, interrupted);
}

int output_flush(FILE *stream, struct diag *diag)
{
	if (fflush(stream) == EOF)
		return diag_errno(diag, "cannot write the output");
	return ferror(stream) ? diag_fail(diag, "cannot write the output") : 0;
}
