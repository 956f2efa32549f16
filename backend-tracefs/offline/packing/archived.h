/* archived.h - what libarchive unpacks. */
#pragma once

#include "backend-tracefs/offline/packing/layer.h"

/* xz, zstd or bzip2 */
int compressed_unpack(struct layer *layer);
/* zip or tar. It must hold one file, besides those that a Mac adds. */
int archive_unpack(struct layer *layer);
