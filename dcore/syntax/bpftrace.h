/* bpftrace.h - after an error, says how D spells what bpftrace would have taken. */
#pragma once

#include <stdbool.h>

#include "dcore/base/diag.h"

enum bpftrace_word {
	BPFTRACE_VARIABLE,
	BPFTRACE_FUNCTION,
	BPFTRACE_PROBE, /* a whole description, as it was written */
};

/* Adds a note, and returns true, if the text is bpftrace's. */
bool note_d_spelling(struct diag *diag, enum bpftrace_word kind, const char *text);
