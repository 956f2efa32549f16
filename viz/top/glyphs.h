/* glyphs.h - text in the cells of a terminal, which may know only ASCII. */
#pragma once

#include <stdbool.h>

#include "dcore/base/strbuf.h"

enum {
	SPARK_LEVELS = 8,
	SHADE_LEVELS = 4
};

struct glyphs {
	bool is_ascii;
	const char *sparks[SPARK_LEVELS], *shades[SHADE_LEVELS];
	const char *bar, *rule, *cut, *ascending, *descending;
};

/* For this locale and TERM. */
const struct glyphs *glyphs_choose(void);
/* In cells. What the terminal cannot show is shown, and measured, as octal escapes. */
int glyphs_width(const struct glyphs *glyphs, const char *label);
/* Adds exactly abs(width) cells, cut or padded. A negative width pads on the right. */
void glyphs_fit(struct strbuf *out, const struct glyphs *glyphs, const char *label, int width);
void glyphs_repeat(struct strbuf *out, const char *glyph, int times);
/* From 0 to `levels` - 1, for a share from 0 to 1. */
int glyphs_level(double share, int levels);
