#include "viz/top/glyphs.h"

#include <langinfo.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "dcore/base/text.h"

enum {
	ESCAPE_WIDTH = 4
};

static const struct glyphs unicode = {
	.sparks = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	.shades = { "░", "▒", "▓", "█" },
	.bar = "█",
	.rule = "─",
	.cut = "…",
	.ascending = "▲",
	.descending = "▼",
};

static const struct glyphs ascii = {
	.is_ascii = true,
	.sparks = { "_", ".", "-", ":", "=", "+", "*", "#" },
	.shades = { ".", ":", "*", "#" },
	.bar = "@",
	.rule = "-",
	.cut = "~",
	.ascending = "^",
	.descending = "v",
};

const struct glyphs *glyphs_choose(void)
{
	bool is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");

	return is_utf8 && !text_starts_with(getenv("TERM") ?: "", "vt") ? &unicode : &ascii;
}

/* Sets the first character's size. Returns its width, or 0 if its first byte must be escaped. */
static int measure(const struct glyphs *glyphs, const char *text, size_t *size)
{
	wchar_t character;

	*size = 1;
	if (*text >= ' ' && *text <= '~')
		return 1;

	size_t length = glyphs->is_ascii
				? 0
				: mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){ 0 });

	/* One that takes no room could hide text, or turn the line around. */
	if (!length || length > 4 || wcwidth(character) <= 0)
		return 0;
	*size = length;
	return wcwidth(character);
}

int glyphs_width(const struct glyphs *glyphs, const char *label)
{
	int width = 0;

	for (size_t size; *label; label += size)
		width += measure(glyphs, label, &size) ?: ESCAPE_WIDTH;
	return width;
}

/* Returns how many of the cells are left. */
static int add_cells(struct strbuf *out, const struct glyphs *glyphs, const char *label, int room)
{
	for (size_t size; *label; label += size) {
		int width = measure(glyphs, label, &size);

		if ((width ?: ESCAPE_WIDTH) > room)
			break;
		room -= width ?: ESCAPE_WIDTH;
		if (width)
			strbuf_add(out, label, size);
		else
			strbuf_printf(out, "\\%03o", (unsigned char)*label);
	}
	return room;
}

void glyphs_fit(struct strbuf *out, const struct glyphs *glyphs, const char *label, int width)
{
	int room = abs(width), needed = glyphs_width(glyphs, label);

	if (needed > room && room) {
		room = add_cells(out, glyphs, label, room - 1);
		strbuf_puts(out, glyphs->cut);
		strbuf_repeat(out, ' ', room);
	} else if (room) {
		strbuf_repeat(out, ' ', width > 0 ? room - needed : 0);
		add_cells(out, glyphs, label, needed);
		strbuf_repeat(out, ' ', width < 0 ? room - needed : 0);
	}
}

void glyphs_repeat(struct strbuf *out, const char *glyph, int times)
{
	while (times-- > 0)
		strbuf_puts(out, glyph);
}

int glyphs_level(double share, int levels)
{
	int level = (int)ceil(share * levels) - 1;

	return MAX(0, MIN(level, levels - 1));
}
