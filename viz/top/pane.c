#include "viz/top/pane.h"

#include <string.h>

enum {
	KEPT_LINES = 10000,
	LONGEST_LINE = 1024,
	TAB_WIDTH = 8
};

static void forget(struct pane *pane, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(pane->lines.items[i].text);
	pane->lines.count -= count;
	pane->forgotten += count;
	if (pane->lines.count)
		memmove(pane->lines.items, pane->lines.items + count,
			pane->lines.count * sizeof(struct pane_line));
}

static void end_line(struct pane *pane, uint64_t time)
{
	if (pane->lines.count == 2 * KEPT_LINES)
		forget(pane, KEPT_LINES);
	if (pane->unfinished.length)
		vec_push(&pane->lines, (struct pane_line){ time, xstrdup(pane->unfinished.bytes) });
	strbuf_truncate(&pane->unfinished, 0);
}

size_t pane_add(struct pane *pane, const struct sample *sample)
{
	struct strbuf *line = &pane->unfinished;
	size_t before = pane->forgotten + pane->lines.count;

	for (size_t i = 0; i < sample->text.length; i++) {
		char byte = sample->text.bytes[i];

		if (byte == '\n' || line->length >= LONGEST_LINE)
			end_line(pane, sample->from);
		if (byte == '\t')
			strbuf_repeat(line, ' ', TAB_WIDTH - line->length % TAB_WIDTH);
		else if (!byte)
			strbuf_puts(line, "\\000");
		else if (byte != '\n')
			strbuf_putc(line, byte);
	}
	if (sample->is_last)
		end_line(pane, sample->from);
	return pane->forgotten + pane->lines.count - before;
}

size_t pane_count_before(const struct pane *pane, uint64_t time)
{
	size_t count = pane->lines.count;

	while (count && pane->lines.items[count - 1].time >= time)
		count--;
	return count;
}

void pane_free(struct pane *pane)
{
	forget(pane, pane->lines.count);
	vec_free(&pane->lines);
	strbuf_free(&pane->unfinished);
}
