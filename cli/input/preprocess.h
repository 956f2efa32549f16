/* preprocess.h - -C: runs a script through the C preprocessor. */
#pragma once

#include "cli/input/arguments.h"
#include "dcore/check/request.h"

enum {
	LARGEST_SCRIPT = 16 << 20
};

/* Replaces the text. Lines keep their file names and numbers. */
int preprocess(const struct arguments *arguments, const char *path, struct strbuf *text,
	       struct diag *diag);
/* Fails if a script has included this machine's headers, and is for another word size. */
int check_system_headers(const struct compile_request *request, struct diag *diag);
