/* progress.h - a line on standard error that says how far a long replay has come. */
#pragma once

#include "dcore/output/printer.h"

/* Owns `next`. The line is wiped before anything else may be printed on its terminal. */
struct printer *progress_printer_create(struct printer *next, bool results_go_to_terminal);
