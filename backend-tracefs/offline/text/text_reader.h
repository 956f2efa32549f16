/* text_reader.h - replays text: ftrace's, bare or in a page or a kernel log, and perf script's. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/* Fails only if no line can be read; the others are the capture's damage. */
struct format_reader *text_reader_open(struct capture_file *capture, struct diag *diag);
