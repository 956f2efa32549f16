#include "backend-tracefs/offline/perfetto/packets.h"

#include <zlib.h>
#include <zstd.h>

enum {
	TRACE_PACKET = 1,
	PACKET_DEFLATED = 50,
	PACKET_ZSTD = 133,
};

enum {
	UNPACKING_STEP = 1 << 16,
	LARGEST_UNPACKED = 64 << 20, /* of one packet */
	LARGEST_RATIO = 200,	     /* of all, beyond that much, to the file */
};

static bool unpack_deflated(struct span packed, struct strbuf *out)
{
	z_stream stream = { .next_in = (Bytef *)packed.at, .avail_in = span_length(packed) };
	int status = inflateInit(&stream);

	while (status == Z_OK && out->length <= LARGEST_UNPACKED) {
		stream.next_out = (Bytef *)strbuf_extend(out, UNPACKING_STEP);
		stream.avail_out = UNPACKING_STEP;
		status = inflate(&stream, Z_NO_FLUSH);
		strbuf_truncate(out, out->length - stream.avail_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool unpack_zstd(struct span packed, struct strbuf *out)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer input = { packed.at, span_length(packed), 0 };
	size_t wanted = 1;

	for (bool is_full = true; context && !ZSTD_isError(wanted) &&
				  out->length <= LARGEST_UNPACKED &&
				  (input.pos < input.size || (is_full && wanted));) {
		ZSTD_outBuffer output = { strbuf_extend(out, UNPACKING_STEP), UNPACKING_STEP, 0 };

		wanted = ZSTD_decompressStream(context, &output, &input);
		is_full = output.pos == output.size;
		strbuf_truncate(out, out->length - (output.size - output.pos));
	}
	ZSTD_freeDCtx(context);
	return !wanted && input.pos == input.size;
}

static bool find_compressed(struct span packet, struct proto_field *field)
{
	for (struct cursor cursor = proto_open(packet); proto_next(&cursor, field);)
		if (field->id == PACKET_DEFLATED || field->id == PACKET_ZSTD)
			return true;
	return false;
}

static enum packet_status damaged(struct packet_reader *reader, const char *problem)
{
	reader->problem = problem;
	reader->inner = (struct cursor){ 0 };
	return PACKET_DAMAGED;
}

static enum packet_status stop(struct packet_reader *reader, const char *problem)
{
	reader->next_offset = reader->file->size;
	return damaged(reader, problem);
}

/* Leaves its packets in `inner`. */
static enum packet_status unpack(struct packet_reader *reader, const struct proto_field *field)
{
	struct strbuf *out = &reader->unpacked;

	strbuf_truncate(out, 0);

	bool is_whole =
		(field->id == PACKET_ZSTD ? unpack_zstd : unpack_deflated)(field->bytes, out);

	reader->unpacked_total += out->length;
	if (out->length > LARGEST_UNPACKED ||
	    reader->unpacked_total >
		    LARGEST_UNPACKED + (uint64_t)reader->file->size * LARGEST_RATIO)
		return stop(reader, "unpacks past the limit, of 64 MiB a packet and 200 times the "
				    "file's size; the rest is not read");
	if (!is_whole)
		return damaged(reader, "cannot be unpacked, and is left out");
	reader->inner = wire_cursor(strbuf_text(out), out->length);
	return PACKET_READ;
}

static bool take_packet(struct cursor *cursor, struct span *packet)
{
	struct proto_field field;

	if (!proto_next(cursor, &field) || field.id != TRACE_PACKET || !field.has_bytes)
		return false;
	*packet = field.bytes;
	return true;
}

enum packet_status packets_next(struct packet_reader *reader, struct span *packet)
{
	const struct input_file *file = reader->file;
	struct proto_field compressed;

	while (!wire_has_more(&reader->inner)) {
		if (reader->next_offset == file->size)
			return PACKETS_ENDED;
		reader->offset = reader->next_offset;
		input_file_release(file, &reader->released, reader->offset);

		struct cursor rest =
			wire_cursor(file->bytes + reader->offset, file->size - reader->offset);

		if (!take_packet(&rest, packet))
			return stop(reader, "is cut short or corrupt; the rest is not read");
		reader->next_offset = file->size - span_length(rest.rest);
		if (!find_compressed(*packet, &compressed))
			return PACKET_READ;
		if (unpack(reader, &compressed) != PACKET_READ)
			return PACKET_DAMAGED;
	}
	if (!take_packet(&reader->inner, packet) || find_compressed(*packet, &compressed))
		return damaged(reader, "is corrupt inside, and is partly left out");
	return PACKET_READ;
}

void packets_free(struct packet_reader *reader)
{
	strbuf_free(&reader->unpacked);
}
