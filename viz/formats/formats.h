/* formats.h - the values of -x oformat other than text. docs/views.md describes each. */
#pragma once

#include "dcore/output/printer.h"
#include "viz/view.h"

/* Writes through `text`, a text printer that it owns, which also reports drops and errors. */
struct printer *json_printer_create(const struct options *options, struct host *host,
				    struct printer *text);
/* The same. Text that is no part of a table goes to `aside`. */
struct printer *csv_printer_create(const struct options *options, struct host *host,
				   struct printer *text, FILE *aside);
struct view *folded_view_create(const struct subject *subject, FILE *out);
/* Replaces the file at `path` in each frame; if that is NULL, prints to `out` at the end. */
struct view *metrics_view_create(const struct subject *subject, const char *path, FILE *out);
