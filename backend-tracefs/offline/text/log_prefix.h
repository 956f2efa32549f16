/*
 * log_prefix.h - what stands before a message of the kernel's log:
 *
 *   [   97.415655]                        the console and dmesg; or a date, with -T
 *   <0>[   97.415655][ T1033]             with the level and the caller
 *   kern  :emerg : [   97.415655]         dmesg -x
 *   Mar  4 10:00:00 host kernel:          syslog and the journal, perhaps with the above
 *   0,2422,97415655,-;                    /dev/kmsg and netconsole
 */
#pragma once

#include "backend-tracefs/offline/input/span.h"

bool take_log_prefix(struct span *line);
