/* compression.h - the compressed blocks of a version 7 trace.dat. */
#pragma once

#include "backend-tracefs/offline/span.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

bool compression_by_name(struct span name, enum compression *compression);
/* False unless the block holds exactly `size` bytes. */
bool decompress(enum compression compression, struct span block, void *out, size_t size);
