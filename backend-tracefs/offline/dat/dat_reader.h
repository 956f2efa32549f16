/* dat_reader.h - replays a trace.dat. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

bool dat_recognises(const struct input_file *file);
/* Fails only if damage leaves no events to read. */
struct format_reader *dat_reader_open(struct capture_file *capture, struct diag *diag);
