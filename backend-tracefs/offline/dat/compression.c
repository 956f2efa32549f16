#include "backend-tracefs/offline/dat/compression.h"

#include <zlib.h>
#include <zstd.h>

bool compression_by_name(struct span name, enum compression *compression)
{
	static const char *const names[] = { "none", "zstd", "zlib" };

	for (*compression = COMPRESSION_NONE; *compression <= COMPRESSION_ZLIB; ++*compression)
		if (span_equals(name, names[*compression]))
			return true;
	return false;
}

bool decompressor_run(struct decompressor *decompressor, struct span block, void *out, size_t size)
{
	uLongf length = size;

	switch (decompressor->compression) {
	case COMPRESSION_ZSTD:
		if (!decompressor->zstd)
			decompressor->zstd = ZSTD_createDCtx();
		return decompressor->zstd &&
		       ZSTD_decompressDCtx(decompressor->zstd, out, size, block.at,
					   span_length(block)) == size;
	case COMPRESSION_ZLIB:
		return uncompress(out, &length, (const Bytef *)block.at, span_length(block)) ==
			       Z_OK &&
		       length == size;
	default:
		return false;
	}
}

void decompressor_free(struct decompressor *decompressor)
{
	ZSTD_freeDCtx(decompressor->zstd);
}

bool decompress(enum compression compression, struct span block, void *out, size_t size)
{
	struct decompressor decompressor = { .compression = compression };
	bool is_whole = decompressor_run(&decompressor, block, out, size);

	decompressor_free(&decompressor);
	return is_whole;
}
