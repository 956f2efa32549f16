#include "viz/pictures/svg.h"

#include <inttypes.h>
#include <string.h>

#include "viz/file.h"
#include "viz/text/human.h"

enum {
	LONGEST_TITLE = 100,
	LONGEST_TEXT = 160,
};

struct picture_view {
	struct view view;
	const struct subject *subject;
	const char *path;
	page_painter *paint;
};

static const char style[] =
	"text{font:12px system-ui,sans-serif;fill:#1f2328}"
	".title{font:600 15px ui-monospace,monospace}"
	".heading{font-size:14px;font-weight:600}"
	".faint{fill:#656d76;font-size:12px;font-weight:400}.warning{fill:#cf222e}"
	".middle{text-anchor:middle}.end{text-anchor:end}"
	".frame{cursor:pointer}.frame text{font:11.6px ui-monospace,monospace}"
	".frame:hover rect,.cell:hover{stroke:#1f2328}"
	".found rect{fill:#e879f9}.below{opacity:.55}.hidden{display:none}"
	"#status{stroke:#fff;stroke-width:10;stroke-linejoin:round;paint-order:stroke;pointer-"
	"events:none}"
	".rule{stroke:#d0d7de;fill:none}";

size_t svg_label_length(const char *label)
{
	size_t count = 0;

	for (; *label; label++)
		count += (*label & 0xc0) != 0x80;
	return count;
}

void svg_add_label(struct strbuf *out, const char *label, size_t most)
{
	bool is_cut = svg_label_length(label) > most;

	if (is_cut && most < 3)
		return;
	for (size_t left = is_cut ? most - 1 : most; *label; label++) {
		if ((*label & 0xc0) != 0x80 && !left--)
			break;
		if (strchr("<>&\"'", *label))
			strbuf_printf(out, "&#%d;", *label);
		else
			strbuf_putc(out, *label);
	}
	strbuf_puts(out, is_cut ? "…" : "");
}

static void open_text(struct page *page, double x, double y, const char *classes)
{
	strbuf_printf(&page->body, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, classes);
}

void svg_add_text(struct page *page, double x, double y, const char *classes, const char *label)
{
	open_text(page, x, y, classes);
	svg_add_label(&page->body, label, LONGEST_TEXT);
	strbuf_puts(&page->body, "</text>\n");
}

void svg_add_heading(struct page *page, const struct series *series, const char *label,
		     const char *remark)
{
	open_text(page, PAGE_MARGIN, page->height + 24, "heading");
	svg_add_label(&page->body, label, LONGEST_TITLE);
	if (series->is_incomplete)
		strbuf_puts(&page->body,
			    "<tspan dx=\"12\" class=\"warning\">" INCOMPLETE "</tspan>");
	strbuf_puts(&page->body, "<tspan dx=\"12\" class=\"faint\">");
	svg_add_label(&page->body, remark, LONGEST_TEXT);
	strbuf_puts(&page->body, "</tspan></text>\n");
	page->height += 36;
}

static void add_title(struct page *page, const struct picture_view *picture)
{
	const struct history *history = &picture->view.history;
	uint64_t drops = history_activity(history, ACTIVITY_DROPS, ALL_FRAMES);
	uint64_t errors = history_activity(history, ACTIVITY_ERRORS, ALL_FRAMES);
	bool has_times = picture->subject->has_times;
	autofree char *summary =
		xasprintf("%s%s%s · drops: %s · errors: %" PRIu64,
			  has_times ? human_duration((double)history->elapsed).text : "",
			  has_times ? " " : "", picture->subject->is_replay ? "replayed" : "traced",
			  history_spell_drops(history).text, errors);

	open_text(page, PAGE_MARGIN, 30, "title");
	svg_add_label(&page->body, picture->subject->title, LONGEST_TITLE);
	strbuf_puts(&page->body, "</text>\n");
	svg_add_text(page, PAGE_MARGIN, 50,
		     drops || errors || history_is_incomplete(history) ? "warning" : "faint",
		     summary);
	page->height = PAGE_HEADING;
}

static int update(struct view *view, const struct sample *sample, struct diag *diag)
{
	struct picture_view *picture = CONTAINER_OF(view, struct picture_view, view);
	struct page page = { 0 };
	STRBUF(file);

	if (!sample->is_last)
		return 0;
	add_title(&page, picture);
	picture->paint(&page, &view->history);
	page.height += PAGE_MARGIN;
	strbuf_printf(&file,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		      "viewBox=\"0 0 %d %d\">\n<style>%s</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
		      PAGE_WIDTH, page.height, PAGE_WIDTH, page.height, style, page.body.bytes);
	strbuf_free(&page.body);
	return file_replace(picture->path, &file, picture->subject->interrupted, diag);
}

struct view *picture_view_create(const struct subject *subject, const char *path, struct pace pace,
				 page_painter *paint)
{
	struct picture_view *picture = view_create(sizeof(*picture), subject, pace);

	picture->view.update = update;
	picture->subject = subject;
	picture->path = path;
	picture->paint = paint;
	return &picture->view;
}
