/* recording_fuzz.c - any bytes, read as a capture of whatever format, to the last field. */
#include <fcntl.h>
#include <unistd.h>

#include "backend-tracefs/offline/dat/additions.h"
#include "backend-tracefs/offline/dat/binary_printf.h"
#include "backend-tracefs/offline/dat/stream_reader.h"
#include "t/unit/recording_dump.h"

/* The blocks of entries of a file of --record, and how they end. */
static void dump_entries(const struct additions *additions, struct strbuf *dump)
{
	struct addition_walk walk = { 0 };

	while (additions_next(additions, &walk, ADDITION_ENTRIES))
		strbuf_add(dump, walk.bytes.bytes, walk.bytes.length);
	strbuf_printf(dump, "%d %llu", walk.is_cut, (unsigned long long)walk.first_damage);
	strbuf_free(&walk.bytes);
}

static void dump_file(const struct input_file *file, struct strbuf *dump)
{
	DIAG(diag);
	struct recording *recording = capture_read(file, &diag);

	if (!recording) {
		if (!diag_failed(&diag))
			abort();
		return;
	}
	vec_each(thread, &recording->threads)
		recording->find_thread(recording, thread->tid);
	recording_dump(recording, dump);
	if (recording->additions)
		dump_entries(recording->additions, dump);
	recording->close(recording);
}

/* A stream must give the same through a pipe as it does from a file. */
static void compare_with_pipe(struct input_file file, const struct strbuf *expected)
{
	size_t first = strlen(STREAM_MAGIC);
	ssize_t rest = file.size - first;
	STRBUF(dump);
	int ends[2];

	if (pipe2(ends, O_NONBLOCK) < 0)
		abort();

	bool fits = write(ends[1], file.bytes + first, rest) == rest;

	close(ends[1]);
	file.size = first;
	file.rest = ends[0];
	dump_file(&file, &dump);
	close(ends[0]);
	if (fits && (dump.length != expected->length ||
		     memcmp(strbuf_text(&dump), strbuf_text(expected), dump.length) != 0))
		abort();
}

/* A line with a trace_printk()'s format, and then its arguments. A whole file rarely gets there. */
static void dump_printk(struct span bytes, struct strbuf *dump)
{
	struct span line = span_take_until(&bytes, '\n');
	autofree char *format = xstrndup(line.at, span_length(line));

	binary_printf(dump, format, (struct cursor){ .rest = bytes },
		      span_length(line) % 2 ? 4 : 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	/* Not through a mapping, where the sanitizer would miss a read past the end. */
	struct input_file file = { .name = "input", .bytes = bytes, .size = size, .fd = -1 };
	STRBUF(dump);

	dump_file(&file, &dump);
	if (stream_recognises(&file))
		compare_with_pipe(file, &dump);
	if (size && *bytes == '%')
		dump_printk(input_file_span(&file), &dump);
	return 0;
}
