/*
 * program_pointers.h - a plain `*` or `->` on a program's argument.
 *
 * D takes such a pointer for the kernel's. It leads into the process, and so does every pointer
 * that is found through it, so Oracle's DTrace reads there.
 */
#pragma once

#include "backend-tracefs/capture/kernel_provider.h"

/* The read as a probe in a program makes it. Any other kind of pointer is followed as before. */
struct memory_read read_in_program(struct plan *plan, const struct enabled_probe *probe,
				   const struct memory_read *read);
