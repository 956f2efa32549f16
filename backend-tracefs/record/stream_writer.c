#include "backend-tracefs/record/stream_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "backend-tracefs/offline/input/input_file.h"
#include "backend-tracefs/offline/input/wire.h"

enum {
	BLOCK_SIZE = 32 << 10 /* small, since a cut costs the block that it falls in */
};

struct queued_block {
	struct queued_block *next;
	struct strbuf bytes;
	bool starts_chunk;
};

struct stream_writer {
	struct block_writer blocks;
	struct stream_request request;
	struct strbuf sending; /* which can no longer be dropped */
	size_t sent;	       /* of that */
	struct queued_block *first, **last;
	uint64_t queued;
};

static struct stream_writer *stream_of(struct block_writer *blocks)
{
	return CONTAINER_OF(blocks, struct stream_writer, blocks);
}

static struct strbuf dequeue(struct stream_writer *stream)
{
	autofree struct queued_block *block = stream->first;

	stream->first = block->next;
	if (!stream->first)
		stream->last = &stream->first;
	stream->queued -= block->bytes.length;
	return block->bytes;
}

static void drop_chunk(struct stream_writer *stream)
{
	do
		free(dequeue(stream).bytes);
	while (stream->first && !stream->first->starts_chunk);
	stream->blocks.has_lost_chunk = !stream->first;
}

static bool has_bytes_to_send(struct stream_writer *stream)
{
	if (stream->sent == stream->sending.length && stream->first &&
	    !stream->request.holds_back) {
		strbuf_free(&stream->sending);
		stream->sending = dequeue(stream);
		stream->sent = 0;
	}
	return stream->sent < stream->sending.length;
}

/* A pipe that has room has it for PIPE_BUF bytes. O_NONBLOCK would be shared with others. */
static void send_some(struct stream_writer *stream)
{
	struct pollfd room = { fileno(stream->request.out), .events = POLLOUT };

	while (!stream->blocks.error && poll(&room, 1, 0) > 0) {
		if (room.revents & (POLLERR | POLLHUP))
			stream->blocks.error = EPIPE;
		if (stream->blocks.error || !has_bytes_to_send(stream))
			return;

		ssize_t count = write(room.fd, stream->sending.bytes + stream->sent,
				      MIN(stream->sending.length - stream->sent, PIPE_BUF));

		if (count < 0) {
			stream->blocks.error = errno == EAGAIN ? 0 : errno;
			return;
		}
		stream->sent += count;
	}
}

static void put(struct block_writer *blocks, struct strbuf *bytes)
{
	struct stream_writer *stream = stream_of(blocks);

	if (!blocks->chunk_count) {
		strbuf_add(&stream->sending, bytes->bytes, bytes->length);
		strbuf_truncate(bytes, 0);
		return;
	}

	struct queued_block *block = xmalloc(sizeof(*block));

	*block = (struct queued_block){ NULL, *bytes, blocks->is_at_chunk_start };
	*bytes = (struct strbuf){ 0 };
	*stream->last = block;
	stream->last = &block->next;
	stream->queued += block->bytes.length;
	send_some(stream);

	uint64_t kept =
		stream->request.holds_back ? stream->sending.length + ADDITION_HEADER_SIZE : 0;

	while (stream->first && kept + stream->queued > blocks->room)
		drop_chunk(stream);
}

/* Ctrl-C reaches both ends of a pipeline, so the reader may well be the first to go. */
static int check(const struct stream_writer *stream, struct diag *diag)
{
	int error = stream->blocks.error;

	if (!error || (error == EPIPE && *stream->request.interrupted))
		return 0;
	errno = error;
	return diag_errno(diag, "cannot write the recording to %s", stream->request.name);
}

static int flush(struct block_writer *blocks, struct diag *diag)
{
	send_some(stream_of(blocks));
	return check(stream_of(blocks), diag);
}

int stream_writer_finish(struct block_writer *blocks, struct diag *diag)
{
	struct stream_writer *stream = stream_of(blocks);
	struct strbuf *rest = &stream->sending;
	FILE *out = stream->request.out;

	stream->request.holds_back = false;
	while (!blocks->error && has_bytes_to_send(stream)) {
		if (!fwrite(rest->bytes + stream->sent, rest->length - stream->sent, 1, out))
			blocks->error = errno;
		stream->sent = rest->length;
	}
	strbuf_truncate(rest, 0);
	stream->sent = 0;
	block_put_header(rest, blocks->is_swapped, ADDITION_LAST, 0, 0);
	if (!blocks->error && (!fwrite(rest->bytes, rest->length, 1, out) || fflush(out) == EOF))
		blocks->error = errno;
	return check(stream, diag);
}

static void free_writer(struct block_writer *blocks)
{
	struct stream_writer *stream = stream_of(blocks);

	while (stream->first)
		free(dequeue(stream).bytes);
	strbuf_free(&stream->sending);
	fclose(stream->request.out);
	free(stream);
}

struct block_writer *stream_writer_open(const struct stream_request *request,
					const struct kernel_description *kernel)
{
	struct stream_writer *stream = xmalloc(sizeof(*stream));
	uint32_t version = htole32(ADDITIONS_VERSION);
	STRBUF(machine);

	*stream = (struct stream_writer){
		{ put, flush, free_writer, .is_swapped = HOST_IS_BIG_ENDIAN,
		  .block_size = BLOCK_SIZE, .chunk_used = STREAM_HEADER_SIZE },
		*request,
		.last = &stream->first,
	};
	strbuf_puts(&stream->sending, STREAM_MAGIC STREAM_LINE_ENDS);
	strbuf_add(&stream->sending, &version, sizeof(version));
	wire_put(&machine, HOST_IS_BIG_ENDIAN);
	wire_put(&machine, kernel->word_size);
	wire_put_text(&machine, kernel->machine);
	block_writer_add(&stream->blocks, ADDITION_MACHINE, machine.bytes, machine.length);
	return &stream->blocks;
}
