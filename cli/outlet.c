#include "cli/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/base/alloc.h"

enum {
	PATIENCE_SECONDS = 2,
	LOOKS_PER_SECOND = 10
};

struct outlet {
	FILE *stream;
	int fd;
	bool is_socket, has_given_up;
	const volatile sig_atomic_t *interrupted;
};

static void give_up(struct outlet *outlet)
{
	outlet->has_given_up = true;
	if (fileno(outlet->stream) != STDERR_FILENO)
		fprintf(stderr,
			"%s: the reader of the output has taken nothing for %d seconds, so the "
			"rest is lost\n",
			program_invocation_short_name, PATIENCE_SECONDS);
}

/* It looks again and again, because the signal may go to another thread. */
static bool wait_for_room(struct outlet *outlet)
{
	struct pollfd room = { outlet->fd, .events = POLLOUT };

	for (int looks = 0; !outlet->has_given_up;) {
		int ready = poll(&room, 1, 1000 / LOOKS_PER_SECOND);

		if (ready > 0)
			return true;
		if (!ready && *outlet->interrupted &&
		    ++looks == PATIENCE_SECONDS * LOOKS_PER_SECOND)
			give_up(outlet);
	}
	errno = EINTR;
	return false;
}

/* A pipe that has room has it for PIPE_BUF bytes. */
static ssize_t write_outlet(void *cookie, const char *bytes, size_t size)
{
	struct outlet *outlet = cookie;
	size_t done = 0;

	while (done < size && wait_for_room(outlet)) {
		ssize_t count =
			outlet->is_socket
				? send(outlet->fd, bytes + done, size - done, MSG_DONTWAIT)
				: write(outlet->fd, bytes + done, MIN(size - done, PIPE_BUF));

		if (count < 0 && errno != EAGAIN)
			break;
		done += MAX(count, 0);
	}
	return done;
}

static int close_outlet(void *cookie)
{
	autofree struct outlet *outlet = cookie;

	if (outlet->fd != fileno(outlet->stream))
		close(outlet->fd);
	return fclose(outlet->stream);
}

/*
 * The command of -c may share the pipe, and take the room first. O_NONBLOCK would be shared with
 * it too, unless the pipe is opened again, which only its owner and root may do.
 */
static int reopen_pipe(int fd)
{
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	int own = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	return own < 0 ? fd : own;
}

FILE *outlet_open(FILE *stream, const volatile sig_atomic_t *interrupted)
{
	int fd = fileno(stream);
	struct stat file;

	if (fstat(fd, &file) < 0 || (!S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode)))
		return stream;

	struct outlet *outlet = xmalloc(sizeof(*outlet));

	*outlet = (struct outlet){ stream, S_ISFIFO(file.st_mode) ? reopen_pipe(fd) : fd,
				   S_ISSOCK(file.st_mode), .interrupted = interrupted };

	FILE *guarded = fopencookie(
		outlet, "w",
		(cookie_io_functions_t){ .write = write_outlet, .close = close_outlet });

	if (!guarded)
		abort();
	if (fd == STDERR_FILENO)
		setvbuf(guarded, NULL, _IONBF, 0);
	return guarded;
}
