/*
 * described_system.h - a traced system that is only a saved description, for planning without root.
 *
 * A description is a text file in t/kernels/, which t/kernels/save writes. Each line is one of:
 *
 *   machine NAME WORD_SIZE CPUS
 *   feature TITLE [WHY IT IS LACKING]             titles are those of features.def
 *   function TITLE NAME FORM COPIES [refuses-kprobe]
 *   function TITLE - [WHY NO FORM FITS]
 *   member TITLE OFFSET SIZE signed|unsigned      or: member TITLE - [WHY NO TEST FOUND IT]
 *   call-register NAME, sample-register NAME      see kernel/description.h
 *   symbol ADDRESS KIND NAME [MODULE]             a line of /proc/kallsyms
 *   traceable NAME                                a line of available_filter_functions
 *   event GROUP                                   then a format file, up to its "print fmt" line
 *   event GROUP NAME -                            there is no such event
 *
 * It holds no types, so a program that names the kernel's structs does not compile against it.
 */
#pragma once

#include "backend-tracefs/kernel/system.h"

/* `amendments` are lines of the same form, which win over the file's. Exits on a bad line. */
struct system *described_system_create(const char *kernel, const char *amendments,
				       const struct options *options);
/* Writes the first five kinds of line, asking the system for all that it has not yet found. */
void describe_system(struct system *system, FILE *out);
