#include "backend-tracefs/offline/dat/stream_reader.h"

#include "backend-tracefs/offline/dat/additions.h"
#include "backend-tracefs/offline/input/wire.h"

struct stream_reader {
	struct format_reader reader;
	struct additions additions;
	struct pipe_window pipe;
};

bool stream_recognises(const struct input_file *file)
{
	return span_starts_with(wire_cursor(file->bytes, file->size).rest, STREAM_MAGIC);
}

static void close_reader(struct format_reader *base)
{
	struct stream_reader *reader = CONTAINER_OF(base, struct stream_reader, reader);

	additions_free(&reader->additions);
	pipe_window_free(&reader->pipe);
	free(reader);
}

static int read_header(struct additions *additions, struct diag *diag)
{
	const char *name = additions->input->name;
	struct cursor cursor = additions_at(additions, 0, STREAM_HEADER_SIZE);

	cursor_bytes(&cursor, strlen(STREAM_MAGIC));

	struct span line_ends = cursor_bytes(&cursor, strlen(STREAM_LINE_ENDS));

	additions->version = cursor_integer(&cursor, 4);
	additions->start = STREAM_HEADER_SIZE;
	if (cursor.has_failed)
		return diag_fail(diag, "%s was cut short in its header", name);
	if (span_equals(line_ends, STREAM_LINE_ENDS))
		return additions_check_version(additions, diag);
	diag_fail(diag, "%s is damaged: its line ends have been changed, as a terminal does", name);
	diag_note(diag, NO_LOC, "run ssh or adb shell with -T");
	return -1;
}

static bool read_machine(struct capture_file *capture, struct cursor cursor)
{
	struct catalog *catalog = &capture->catalog.catalog;

	catalog->is_swapped = wire_take_below(&cursor, 2) != HOST_IS_BIG_ENDIAN;
	catalog->long_size = wire_take_below(&cursor, sizeof(uint64_t) + 1);
	catalog->machine = arena_strdup(&capture->arena, wire_take_text(&cursor));
	return !cursor.has_failed && (catalog->long_size == 4 || catalog->long_size == 8);
}

static int read_start(struct additions *additions, struct capture_file *capture, struct diag *diag)
{
	struct addition_walk walk = { 0 };

	if (read_header(additions, diag) < 0)
		return -1;

	bool is_whole = additions_next(additions, &walk, ADDITION_MACHINE) &&
			read_machine(capture, wire_cursor(walk.bytes.bytes, walk.bytes.length)) &&
			additions_take_setup(additions, &walk, &capture->arena);

	strbuf_free(&walk.bytes);
	return is_whole ? 0
			: diag_fail(diag, "%s is damaged or was cut short before its first firing",
				    capture->file.name);
}

struct format_reader *stream_reader_open(struct capture_file *capture, struct diag *diag)
{
	const struct input_file *file = &capture->file;
	struct stream_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct stream_reader){
		.reader.close = close_reader,
		.additions = { .input = file,
			       .pipe = file->rest ? &reader->pipe : NULL,
			       .is_swapped = HOST_IS_BIG_ENDIAN,
			       .damage = &capture->damage },
		.pipe = { .fd = file->rest, .watcher = file->watcher },
	};
	if (file->rest)
		strbuf_add(&reader->pipe.bytes, file->bytes, file->size);

	DIAG(cause);

	if (read_start(&reader->additions, capture, &cause) < 0) {
		if (reader->pipe.was_left)
			diag_fail(diag, "interrupted while %s was read", file->name);
		else
			diag_forward(diag, &cause);
		close_reader(&reader->reader);
		return NULL;
	}
	reader->pipe.watcher = NULL;
	capture->recording.format = "dtracefs stream";
	capture->recording.has_only_firings = true;
	capture->recording.additions = &reader->additions;
	return &reader->reader;
}
