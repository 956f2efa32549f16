/* render.h - turns values into text, as a format says. */
#pragma once

#include "dcore/format/datum.h"
#include "dcore/format/format.h"

struct renderer {
	struct strbuf out;
	struct host *host;
	const struct options *options;
	/* Appends traced text so that it stays text where `out` is going. NULL copies it. */
	void (*add_traced)(struct renderer *renderer, const char *text, size_t length);
};

void render_format(struct renderer *renderer, const struct format *format,
		   const struct datum *values);
/* One row for printa(). An aggregated value that is a string is printed as it is. */
void render_row(struct renderer *renderer, const struct format *format, const struct datum *keys,
		const struct datum *aggregated, size_t aggregated_count);

/* A string, a char array or a symbol. A negative width pads on the right. */
void render_text(struct renderer *renderer, const struct datum *value, int width);
/* A newline, then one frame a line. */
void render_stack(struct renderer *renderer, const struct datum *stack);
/* The `add_traced` for a terminal: only newline and tab remain control characters. */
void render_for_terminal(struct renderer *renderer, const char *text, size_t length);
