/*
 * later_script.h - a script that will run later, over a recording that is made now.
 *
 * It is compiled and analysed by itself, with its own names and options. Then its clauses join the
 * program that is recorded, where they do nothing but have their needs captured. That program has
 * Linux's view of system calls, from which a replay can make the classic one (saved_calls.h).
 */
#pragma once

#include "dcore/analysis/needs.h"
#include "dcore/compile.h"

struct later_script {
	struct program *program;
	struct needs *needs;
};

/* The request has the providers of the run, and the script's own sources and options. */
int later_script_compile(struct later_script *script, const struct compile_request *request,
			 struct diag *diag);
/* Before the program is planned. The script must outlast it. */
void later_script_join(struct later_script *script, struct program *program);
/* Takes a zeroed one too. */
void later_script_free(struct later_script *script);
