/* file.h - writes a view's whole output at once. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "dcore/base/diag.h"

/* Fails if file_replace() would, as far as can be told without changing the file. */
int file_check(const char *path, struct diag *diag);
/*
 * A reader of a regular file sees all of the old text or all of the new. A pipe or a terminal is
 * written as dcore/output/stream.h describes.
 */
int file_replace(const char *path, const struct strbuf *text,
		 const volatile sig_atomic_t *interrupted, struct diag *diag);
int file_append(FILE *file, const struct strbuf *text, struct diag *diag);
