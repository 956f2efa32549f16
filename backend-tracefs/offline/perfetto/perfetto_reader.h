/* perfetto_reader.h - the ftrace events and the process tree of Perfetto's protobuf traces. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

bool perfetto_recognises(const struct input_file *file);
struct format_reader *perfetto_reader_open(struct capture_file *capture, struct diag *diag);
