/* compression.h - the compressed blocks of a version 7 trace.dat. */
#pragma once

#include "backend-tracefs/offline/input/span.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

bool compression_by_name(struct span name, enum compression *compression);
/* False unless the block holds exactly `size` bytes. */
bool decompress(enum compression compression, struct span block, void *out, size_t size);

/* For many blocks, on one thread. It is ready once `compression` is set and the rest is zero. */
struct decompressor {
	enum compression compression;
	struct ZSTD_DCtx_s *zstd;
};

bool decompressor_run(struct decompressor *decompressor, struct span block, void *out, size_t size);
void decompressor_free(struct decompressor *decompressor);
