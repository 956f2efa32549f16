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

bool decompress(enum compression compression, struct span block, void *out, size_t size)
{
	uLongf length = size;

	switch (compression) {
	case COMPRESSION_ZSTD:
		return ZSTD_decompress(out, size, block.at, span_length(block)) == size;
	case COMPRESSION_ZLIB:
		return uncompress(out, &length, (const Bytef *)block.at, span_length(block)) ==
			       Z_OK &&
		       length == size;
	default:
		return false;
	}
}
