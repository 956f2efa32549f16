/* script.h - a program as a POSIX shell script that needs only tracefs and busybox. */
#pragma once

#include "histtrigger/pushdown.h"

/*
 * Plans the program and appends the script. The plan's `target` and `dummy_pid` are numbers that
 * stand for the ids of the script's command and of the script itself.
 */
int script_write(struct pushdown *pushdown, struct plan *plan, int32_t dummy_pid,
		 struct strbuf *out, struct diag *diag);
