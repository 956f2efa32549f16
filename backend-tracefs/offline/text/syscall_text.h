/*
 * syscall_text.h - reads the arguments of a syscalls/sys_enter_* event back from its text.
 *
 * From Linux 6.19 the data behind some pointers follows them, with nothing escaped, and openat has
 * a form of its own. trace-cmd has one for futex, and one for a format that it cannot parse:
 *
 *   fd: 1, buf: 7ffc10, count: 10                            hexadecimal, with or without 0x
 *   fd: 1, buf: 0x7ffc10 (61:22, ...) "a""..., count: 0x10
 *   dfd: 10, filename: 8387600 "a", flags: O_RDONLY          decimal; no mode unless it is used
 *   op=FUTEX_WAKE|FUTEX_PRIVATE_FLAG uaddr=0x7ffc10 val=1    only what the operation uses
 *   [FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x7ffc10 count=16 __buf_val=a"
 *
 * The data is skipped. A line whose strings could be read as other arguments is not understood.
 */
#pragma once

#include "backend-tracefs/offline/text/text_event.h"

/* `text` is what stands between the parentheses, or after the event's name. */
bool syscall_parse_entry(struct span call, struct span text, struct text_event *event);
/* "0xfffffffffffffff5" */
bool syscall_parse_exit(struct span call, struct span text, struct text_event *event);
/* A VALUE_OPEN_FLAGS. False if it names a flag whose number depends on a processor not known. */
bool open_flags_decode(struct span text, bool is_x86, uint64_t *flags);
