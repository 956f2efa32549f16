/* library_reader.h - a trace.dat's records as libtracecmd, the reference reader, gives them. */
#pragma once

#include "backend-tracefs/offline/dat/dat_file.h"

/* Its streams are the file's extents, in order. Fails if any page is damaged. */
struct format_reader *library_reader_open(const struct dat_file *file, struct diag *diag);
