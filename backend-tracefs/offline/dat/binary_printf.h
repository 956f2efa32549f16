/*
 * binary_printf.h - formats a trace_printk(), whose record has only the packed arguments.
 *
 * tep_print_event() is not used. In libtraceevent 1.7.1 it prints "%hd %hd %d" of 1, 2 and 3 as
 * "1 d d", knows no %c or %+d, and reads past a record that is cut short. It is also 4 times
 * slower.
 */
#pragma once

#include "backend-tracefs/offline/input/cursor.h"
#include "dcore/base/strbuf.h"

/* Stops with a visible mark where the arguments or the format cannot be followed. */
void binary_printf(struct strbuf *out, const char *format, struct cursor arguments,
		   unsigned long_size);
