#include "backend-tracefs/offline/packing/deflated.h"

#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
	EITHER_HEADER = 32 + MAX_WBITS, /* gzip's or zlib's */
	LONGEST_REMARKS = 1024,
};

/* Where the stream's next bytes lie. An old adb puts one or two CRs before each LF, even there. */
static struct span take_piece(struct span *rest, const char *line_ending)
{
	struct span piece = { rest->at, rest->at + MIN(span_length(*rest), LAYER_STEP) };

	if (*line_ending == '\r' && !span_is_empty(piece)) {
		if (span_starts_with(*rest, line_ending))
			piece.at += strlen(line_ending) - 1;
		piece.end = memchr(piece.at + 1, '\r', span_length(piece) - 1) ?: piece.end;
	}
	rest->at = piece.end;
	return piece;
}

static size_t position_of(const struct layer *layer, struct span rest)
{
	return rest.at - input_file_span(layer->file).at;
}

static int run_stream(struct layer *layer, z_stream *stream, struct span *rest,
		      const char *line_ending)
{
	autofree Bytef *buffer = xmalloc(LAYER_STEP);
	int status = Z_OK;

	while (status == Z_OK) {
		stream->next_out = buffer;
		stream->avail_out = LAYER_STEP;
		do {
			if (!stream->avail_in) {
				struct span piece = take_piece(rest, line_ending);

				stream->next_in = (const Bytef *)piece.at;
				stream->avail_in = span_length(piece);
			}
			status = inflate(stream, Z_NO_FLUSH);
		} while (status == Z_OK && stream->avail_out);
		if (layer_write(layer, buffer, LAYER_STEP - stream->avail_out,
				position_of(layer, *rest) - stream->avail_in) < 0)
			return -1;
	}
	rest->at -= stream->avail_in;
	if (status == Z_BUF_ERROR)
		return layer_end_early(layer, position_of(layer, *rest));
	return status == Z_STREAM_END ? 0 : layer_fail_corrupt(layer, stream->msg);
}

/* Leaves what follows the stream in `rest`. */
static int inflate_stream(struct layer *layer, struct span *rest, const char *line_ending)
{
	z_stream stream = { 0 };

	if (inflateInit2(&stream, EITHER_HEADER) != Z_OK)
		return diag_fail(layer->diag, "cannot start zlib");

	int result = run_stream(layer, &stream, rest, line_ending);

	inflateEnd(&stream);
	return result;
}

int gzip_unpack(struct layer *layer)
{
	struct span rest = input_file_span(layer->file);

	while (span_starts_with(rest, "\x1f\x8b"))
		if (inflate_stream(layer, &rest, "\n") < 0)
			return -1;

	size_t end = position_of(layer, rest);

	/* Zeros pad a file to a block's size. */
	while (!span_is_empty(rest) && !*rest.at)
		rest.at++;
	return span_is_empty(rest) ? 0 : layer_end_early(layer, end);
}

/* Moves to the stream, and returns how lines end; or NULL if there is none. */
static const char *find_atrace_stream(struct span *bytes)
{
	static const char *const endings[] = { "\n", "\r\n", "\r\r\n" };
	struct span head = { bytes->at, bytes->at + MIN(span_length(*bytes), LONGEST_REMARKS) };

	if (!span_find_after(head, "TRACE:", &head))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		if (!span_take(&head, endings[i]))
			continue;
		bytes->at = head.at;
		/* The first two bytes of a zlib stream are a multiple of 31. */
		return span_take(&head, "\x78") && !span_is_empty(head) &&
				       (0x7800 + (uint8_t)*head.at) % 31 == 0
			       ? endings[i]
			       : NULL;
	}
	return NULL;
}

bool is_compressed_atrace(struct span bytes)
{
	return find_atrace_stream(&bytes);
}

/* Android's System Tracing app adds a list of the threads, as plain text. */
int atrace_unpack(struct layer *layer)
{
	struct span rest = input_file_span(layer->file);
	const char *line_ending = find_atrace_stream(&rest);

	if (inflate_stream(layer, &rest, line_ending) < 0)
		return -1;
	return layer_write(layer, rest.at, span_length(rest), layer->file->size);
}
