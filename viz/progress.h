/* progress.h - a line on standard error that says how far a long replay has come. */
#pragma once

#include <signal.h>

#include "backend-tracefs/offline/input/input_file.h"
#include "dcore/output/printer.h"

/* For the parsing that comes first, which it gives up once `interrupted` is set. */
struct parse_watcher *progress_watcher_create(const volatile sig_atomic_t *interrupted);
/* Wipes its line. */
void progress_watcher_free(struct parse_watcher *watcher);

/* Owns `next`. The line is wiped before anything else may be printed on its terminal. */
struct printer *progress_printer_create(struct printer *next, bool results_go_to_terminal);
