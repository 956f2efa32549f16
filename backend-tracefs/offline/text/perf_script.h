/* perf_script.h - the samples and tracepoints that `perf script` prints, with their stacks. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/* `following` is the text after the line. */
bool is_perf_sample(struct span line, struct span following);
struct format_reader *perf_script_open(struct capture_file *capture, struct diag *diag);
