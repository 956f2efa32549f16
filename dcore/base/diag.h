/*
 * diag.h - how failure travels up to main.
 *
 * A function that fails describes why in the diag and returns -1 or NULL. Only the first error
 * is kept, since later ones are its consequences. A zeroed diag is ready.
 */
#pragma once

#include <stdbool.h>

#include "dcore/base/strbuf.h"

/* A place in a D program. The text it points into lives as long as the program. */
struct loc {
	const char *file;
	const char *line_start; /* NULL where there is no place */
	int line;		/* from 1 */
	int column;		/* in bytes, from 1 */
};

#define NO_LOC ((struct loc){ 0 })

struct diag {
	const char *tag;    /* DTrace's name for the error, such as "D_SYNTAX", or NULL */
	struct strbuf text; /* the error, then its notes, in whole lines */
	int errors;
};

void diag_verror(struct diag *diag, struct loc loc, const char *tag, const char *format,
		 va_list arguments) PRINTF_LIKE(4, 0);
/* These three return -1. A message has no final full stop or newline. */
int diag_error(struct diag *diag, struct loc loc, const char *tag, const char *format, ...)
	PRINTF_LIKE(4, 5);
int diag_fail(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds ": " and the text of errno. */
int diag_errno(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);
/* More about the error just reported: another place, or the way forward. */
void diag_note(struct diag *diag, struct loc loc, const char *format, ...) PRINTF_LIKE(3, 4);
/* Reports in `diag` the error that `earlier` holds. Returns -1. */
int diag_forward(struct diag *diag, const struct diag *earlier);
/* The same for a failure that must be told even after another, where it becomes a note. */
int diag_add(struct diag *diag, const struct diag *later);
/* Forgets the error, and frees its text. */
void diag_clear(struct diag *diag);

static inline bool diag_failed(const struct diag *diag)
{
	return diag->errors > 0;
}

#define DIAG(name) __attribute__((cleanup(diag_clear))) struct diag name = { 0 }
