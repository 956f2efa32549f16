/* page_stream.h - the records in one CPU's pages of a trace.dat. */
#pragma once

#include "backend-tracefs/offline/dat/dat_file.h"

struct stream *page_stream_open(const struct dat_file *file, const struct dat_extent *extent);
