/* text_reader.h - replays ftrace text, by turning it into records like the kernel's. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/* Fails only if no line can be read; the others are the capture's damage. */
struct format_reader *text_reader_open(struct capture_file *capture, struct diag *diag);
