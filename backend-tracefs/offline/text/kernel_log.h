/* kernel_log.h - a trace that ftrace_dump_on_oops or SysRq-z has printed into the kernel's log. */
#pragma once

#include "backend-tracefs/offline/input/capture_file.h"

/*
 * Whether the line begins such a trace, or is an event in a log. dmesg gives a message's later
 * lines no prefix, so `is_in_log` remembers one.
 */
bool is_dumped_line(struct span line, bool *is_in_log);
struct format_reader *kernel_log_open(struct capture_file *capture, struct diag *diag);
