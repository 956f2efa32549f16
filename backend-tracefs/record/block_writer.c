#include "backend-tracefs/record/block_writer.h"

#include <errno.h>

#include "backend-tracefs/stream/byte_order.h"

enum {
	COMPRESSION_LEVEL = 1
};

static void put_number(struct strbuf *out, bool is_swapped, uint64_t number, unsigned size)
{
	bool is_big_endian = is_swapped != HOST_IS_BIG_ENDIAN;

	for (unsigned i = 0; i < size; i++)
		strbuf_putc(out, (char)(number >> 8 * (is_big_endian ? size - 1 - i : i)));
}

void block_put_header(struct strbuf *out, bool is_swapped, uint32_t kind, uint32_t size,
		      uint64_t packed_size)
{
	uint64_t length = ADDITION_HEADER_SIZE - SECTION_HEADER_SIZE + packed_size;

	put_number(out, is_swapped, ADDITION_SECTION, 2);
	strbuf_repeat(out, 0, 6);
	put_number(out, is_swapped, length, 8);
	put_number(out, is_swapped, kind, 4);
	put_number(out, is_swapped, addition_check(kind, length), 4);
	put_number(out, is_swapped, size, 4);
}

void block_compress(struct block_writer *writer, const void *bytes, size_t size, struct strbuf *out)
{
	size_t start = out->length, room = ZSTD_compressBound(size);

	if (!writer->compressor) {
		writer->compressor = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	}

	size_t length =
		ZSTD_compress2(writer->compressor, strbuf_extend(out, room), room, bytes, size);

	if (ZSTD_isError(length) || size > LARGEST_ADDITION)
		writer->error = writer->error ?: ENOMEM;
	else
		strbuf_truncate(out, start + length);
}

void block_writer_add(struct block_writer *writer, uint32_t kind, const void *bytes, size_t size)
{
	STRBUF(packed);
	STRBUF(block);

	block_compress(writer, bytes, size, &packed);
	block_put_header(&block, writer->is_swapped, kind, size, packed.length);
	strbuf_add(&block, packed.bytes, packed.length);
	writer->chunk_used += block.length;
	if (!writer->error && !writer->has_lost_chunk)
		writer->put(writer, &block);
	writer->is_at_chunk_start = false;
}

void block_writer_begin_chunk(struct block_writer *writer)
{
	writer->chunk_count++;
	writer->chunk_used = 0;
	writer->is_at_chunk_start = true;
	writer->has_lost_chunk = false;
}

void block_writer_free(struct block_writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->compressor);
	writer->free(writer);
}
