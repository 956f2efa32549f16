#include "backend-tracefs/offline/input/pipe_window.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	READ_SIZE = 1 << 16,
	PATIENCE = 100, /* milliseconds */
};

static void drop_before(struct pipe_window *window, uint64_t offset)
{
	struct strbuf *bytes = &window->bytes;
	size_t used = offset - window->offset;

	if (!used)
		return;
	memmove(bytes->bytes, bytes->bytes + used, bytes->length - used);
	strbuf_truncate(bytes, bytes->length - used);
	window->offset = offset;
}

/* A pipe may be silent for ever, and a signal does not end a read(2) of it. */
static void read_more(struct pipe_window *window)
{
	size_t length = window->bytes.length;

	if (window->watcher && !window->watcher->note(window->watcher, 0, 0)) {
		window->has_ended = window->was_left = true;
		return;
	}
	if (poll(&(struct pollfd){ window->fd, .events = POLLIN }, 1, PATIENCE) <= 0)
		return;

	ssize_t count = read(window->fd, strbuf_extend(&window->bytes, READ_SIZE), READ_SIZE);

	window->has_ended = !count || (count < 0 && errno != EAGAIN);
	strbuf_truncate(&window->bytes, length + MAX(count, 0));
}

struct span pipe_window_at(struct pipe_window *window, uint64_t offset, size_t size)
{
	while (window->offset + window->bytes.length < offset + size && !window->has_ended) {
		drop_before(window, offset);
		read_more(window);
	}

	const char *bytes = strbuf_text(&window->bytes);

	return (struct span){ bytes + (offset - window->offset), bytes + window->bytes.length };
}

void pipe_window_free(struct pipe_window *window)
{
	strbuf_free(&window->bytes);
}
