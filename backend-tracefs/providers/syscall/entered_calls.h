/*
 * entered_calls.h - the system call that each thread has entered, until its handler begins.
 *
 * An old kernel calls sys_open() for creat() and for its own ends, and on arm64 a 32-bit call has
 * the 64-bit one's handler. So a handler's probe counts only after raw_syscalls has shown its call.
 */
#pragma once

#include "backend-tracefs/providers/syscall/syscall.h"

struct entered_calls;

/* It lasts as long as the plan. */
struct entered_calls *entered_calls_create(struct tasks *tasks, struct plan *plan);
/* Takes a number of the kernel's own ABI. */
void entered_calls_add(struct entered_calls *calls, int number);
/* Starts to listen, once all have been added. */
int entered_calls_open(struct entered_calls *calls, struct diag *diag);
/* NO_NUMBER unless the hit's thread has entered one of those. */
int entered_calls_find(const struct entered_calls *calls, const struct hit *hit);
/* Its handler has begun. */
void entered_calls_forget(struct entered_calls *calls, const struct hit *hit);
