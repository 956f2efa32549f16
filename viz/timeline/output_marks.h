/* output_marks.h - a printer that also puts what each firing prints on a timeline. */
#pragma once

#include "dcore/output/printer.h"
#include "viz/timeline/canvas.h"

/* Owns `next`. It also moves the canvas on to the time at which the run ends. */
struct printer *output_marks_create(struct canvas *canvas, const struct options *options,
				    struct host *host, struct printer *next);
