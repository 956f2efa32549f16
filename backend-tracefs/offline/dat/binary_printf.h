/* binary_printf.h - finishes a trace_printk(), whose record has only the packed arguments. */
#pragma once

#include "backend-tracefs/offline/input/cursor.h"
#include "dcore/base/strbuf.h"

/* Stops with a visible mark where the arguments or the format cannot be followed. */
void binary_printf(struct strbuf *out, const char *format, struct cursor arguments,
		   unsigned long_size);
