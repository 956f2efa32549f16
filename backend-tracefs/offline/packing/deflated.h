/* deflated.h - gzip and `atrace -z`. They go through zlib, since libarchive skips gzip's checksum.
 */
#pragma once

#include "backend-tracefs/offline/packing/layer.h"

int gzip_unpack(struct layer *layer);
/* Whether the bytes begin with "TRACE:" and a zlib stream, perhaps after atrace's remarks. */
bool is_compressed_atrace(struct span bytes);
int atrace_unpack(struct layer *layer);
