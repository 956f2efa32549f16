/* input_file.h - the bytes of a capture, mapped. A pipe is copied to a temporary file first. */
#pragma once

#include <stdint.h>

#include "backend-tracefs/offline/input/span.h"
#include "dcore/base/diag.h"

/* What `--record -` writes begins so. It is replayed as it comes, so it is not copied. */
#define STREAM_MAGIC "\211dtracefs"

/* Hears how far a file has been read, where that takes long before a replay can begin. */
struct parse_watcher {
	/* Returns false to have the parsing given up. */
	bool (*note)(struct parse_watcher *watcher, uint64_t file_size, double share);
};

struct input_file {
	const char *name; /* for messages */
	const uint8_t *bytes;
	size_t size;
	int fd;			       /* -1 if the bytes are the caller's own, not a mapping */
	struct parse_watcher *watcher; /* or NULL */
	bool is_cut;		       /* its packing has shown that the end is missing */
	int rest; /* the pipe of a stream, of which these are the first bytes; or 0 */
};

int input_file_open(struct input_file *file, const char *path, struct parse_watcher *watcher,
		    struct diag *diag);
/* Closes the file, and takes over another that stands for it. */
int input_file_replace(struct input_file *file, int fd, struct diag *diag);
/* Tells the watcher. Fails if that gives up. */
int input_file_note_progress(const struct input_file *file, double share, struct diag *diag);
/* Gives back the memory behind a reader, now and then. `released` is the reader's to keep. */
void input_file_release(const struct input_file *file, size_t *released, size_t position);
/* Copies from an offset within the file, which maps nothing. Returns how many bytes it could. */
size_t input_file_read(const struct input_file *file, void *bytes, size_t size, uint64_t offset);
void input_file_close(struct input_file *file);

static inline struct span input_file_span(const struct input_file *file)
{
	return (struct span){ (const char *)file->bytes, (const char *)file->bytes + file->size };
}
