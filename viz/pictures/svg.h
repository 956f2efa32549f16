/* svg.h - what the pictures share: the page, its heading, and text that cannot become markup. */
#pragma once

#include "viz/view.h"

enum {
	PAGE_WIDTH = 1200,
	PAGE_MARGIN = 20,
	PAGE_HEADING = 62, /* the height of the title and the line under it */
	CHARACTER_WIDTH = 7,
};

struct page {
	struct strbuf body;
	int height; /* so far */
};

/* Adds all that is under the title. */
typedef void page_painter(struct page *page, const struct history *history);

struct view *picture_view_create(const struct subject *subject, const char *path, struct pace pace,
				 page_painter *paint);

/* In characters. */
size_t svg_label_length(const char *label);
/* Adds a label, cut to `most` characters. */
void svg_add_label(struct strbuf *out, const char *label, size_t most);
/* `classes` are those of the page's style sheet. */
void svg_add_text(struct page *page, double x, double y, const char *classes, const char *label);
/* Starts the next panel. */
void svg_add_heading(struct page *page, const struct series *series, const char *label,
		     const char *remark);
