/*
 * stream_reader.h - opens what `--record -` writes: a recording's blocks, with no trace.dat around
 * them and none of the kernel's records. From a pipe it reads only as far as the setup.
 */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

bool stream_recognises(const struct input_file *file);
struct format_reader *stream_reader_open(struct capture_file *capture, struct diag *diag);
