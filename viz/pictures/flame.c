/* flame.c - flame graphs: each level of a row's keys is a frame, as wide as the rows under it. */
#include <string.h>
#include <sys/param.h>

#include "viz/history/levels.h"
#include "viz/pictures/pictures.h"
#include "viz/pictures/svg.h"
#include "viz/text/human.h"
#include "viz/text/label.h"

enum {
	FRAME_HEIGHT = 18,
	GRAPH_WIDTH = PAGE_WIDTH - 2 * PAGE_MARGIN,
	TEXT_INSET = 3,
	THINNEST_SHARE = 20000, /* a frame under one part in this many shows only in its parent */
};

__asm__(".pushsection .rodata\n"
	"flame_script:\n"
	".incbin \"viz/pictures/flame.js\"\n"
	".byte 0\n"
	".popsection");

extern const char flame_script[] __attribute__((visibility("hidden")));

struct node {
	const char *name;
	enum level_kind kind;
	long double size; /* exact for a 64-bit integer on x86-64 and arm64, and it cannot wrap */
	VEC(struct node *) children;
};

struct graph {
	struct page *page;
	const struct aggregation *aggregation;
	struct node root;
	struct table nodes; /* by parent and name */
	size_t negative_rows;
	int base; /* the root's y */
};

static const struct {
	const char *name;
	unsigned hue, hue_range, saturation, lightness;
} palette[LEVEL_KINDS] = {
	[LEVEL_KEY] = { "key", 195, 25, 70, 74 },
	[LEVEL_USER] = { "user", 85, 45, 50, 66 },
	[LEVEL_KERNEL] = { "kernel", 12, 32, 92, 64 },
};

static struct node *child_of(struct graph *graph, struct node *parent, const struct level *level)
{
	STRBUF(key);
	bool is_new;

	strbuf_add(&key, &parent, sizeof(parent));
	strbuf_add(&key, level->text, level->length);

	struct node *child = table_insert(&graph->nodes, key.bytes, key.length, &is_new);

	if (is_new) {
		child->name = (const char *)table_key(&graph->nodes, child, NULL) + sizeof(parent);
		child->kind = level->kind;
		vec_push(&parent->children, child);
	}
	return child;
}

static void grow(struct graph *graph, const struct series *series)
{
	level_list levels = { 0 };

	vec_each(row, &series->rows) {
		int64_t value = row_total(series, *row);
		struct node *node = &graph->root;

		graph->negative_rows += value < 0;
		if (value <= 0)
			continue;
		row_levels(series, *row, &levels);
		node->size += value;
		vec_each(level, &levels) {
			node = child_of(graph, node, level);
			node->size += value;
		}
	}
	vec_free(&levels);
}

static void graph_free(struct graph *graph)
{
	struct node *node;

	table_each(node, &graph->nodes)
		vec_free(&node->children);
	vec_free(&graph->root.children);
	table_free(&graph->nodes);
}

static bool is_drawn(const struct graph *graph, const struct node *node)
{
	return node->size * THINNEST_SHARE >= graph->root.size;
}

static int count_levels(const struct graph *graph, const struct node *node)
{
	int most = 0;

	vec_each(child, &node->children) {
		int levels = is_drawn(graph, *child) ? count_levels(graph, *child) : 0;

		most = MAX(most, levels);
	}
	return most + 1;
}

/* A name has the same colour wherever it is. */
static void add_fill(struct strbuf *out, enum level_kind kind, const char *name)
{
	uint32_t hash = 2166136261;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 16777619;
	strbuf_printf(out, " fill=\"hsl(%u,%u%%,%u%%)\"",
		      palette[kind].hue + hash % palette[kind].hue_range, palette[kind].saturation,
		      palette[kind].lightness + (hash >> 16) % 9);
}

/* A frame has room for the function alone; its title has the module too. */
static const char *short_name(const struct node *node)
{
	const char *mark = node->kind == LEVEL_KEY ? NULL : strchr(node->name, '`');

	bool has_symbol =
		mark && strcmp(mark + 1, UNNAMED_FUNCTION) != 0 && strncmp(mark + 1, "0x", 2) != 0;

	return has_symbol ? mark + 1 : node->name;
}

static struct phrase spell_size(const struct graph *graph, const struct node *node)
{
	if (aggregation_time_places(graph->aggregation) &&
	    !aggregation_is_distribution(graph->aggregation))
		return human_value(graph->aggregation, (double)node->size);
	return phrase_of("%.0Lf", node->size);
}

static void draw_frame(struct graph *graph, const struct node *node, long double start, int depth)
{
	struct strbuf *out = &graph->page->body;
	double x = (double)(PAGE_MARGIN + GRAPH_WIDTH * start / graph->root.size);
	double width = (double)(GRAPH_WIDTH * node->size / graph->root.size);
	int y = graph->base - depth * FRAME_HEIGHT;
	size_t length = svg_label_length(node->name);

	strbuf_printf(out, "<g class=\"frame\" data-place=\"%.0Lf %.0Lf %d %zu %zu\"><title>",
		      start, node->size, depth, length - svg_label_length(short_name(node)),
		      length);
	svg_add_label(out, node->name, SIZE_MAX);
	strbuf_printf(out, ": %s (%.2f%%)</title>", spell_size(graph, node).text,
		      100 * width / GRAPH_WIDTH);
	strbuf_printf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" rx=\"2\"", x, y,
		      width, FRAME_HEIGHT - 1);
	add_fill(out, node->kind, node->name);
	strbuf_printf(out, "/><text x=\"%.2f\" y=\"%d\">", x + TEXT_INSET, y + FRAME_HEIGHT - 5);
	svg_add_label(out, short_name(node),
		      (size_t)(MAX(width - 2 * TEXT_INSET, 0) / CHARACTER_WIDTH));
	strbuf_puts(out, "</text></g>\n");
}

static int compare_nodes(const void *a, const void *b)
{
	return strverscmp((*(struct node *const *)a)->name, (*(struct node *const *)b)->name);
}

static void draw_tree(struct graph *graph, struct node *node, long double start, int depth)
{
	draw_frame(graph, node, start, depth);
	if (node->children.count)
		qsort(node->children.items, node->children.count, sizeof(node), compare_nodes);
	vec_each(child, &node->children) {
		if (is_drawn(graph, *child))
			draw_tree(graph, *child, start, depth + 1);
		start += (*child)->size;
	}
}

static void add_heading(struct graph *graph, const struct series *series)
{
	autofree char *heading = human_aggregation(series->aggregation);
	STRBUF(remark);

	if (!graph->root.size)
		strbuf_puts(&remark, "nothing to draw");
	else if (aggregation_is_distribution(series->aggregation))
		strbuf_printf(&remark, "%.0Lf events", graph->root.size);
	else if (series_adds_up(series))
		strbuf_printf(&remark, "%s in all", spell_size(graph, &graph->root).text);
	else
		strbuf_puts(&remark, "a lower frame is the sum of the rows above it");
	if (graph->negative_rows)
		strbuf_printf(&remark, " · negative rows left out: %zu", graph->negative_rows);
	svg_add_heading(graph->page, series, heading, remark.bytes);
}

static void draw_graph(struct page *page, const struct series *series)
{
	struct graph graph = { page, series->aggregation, .root.name = "all",
			       .nodes = TABLE_OF(struct node) };

	grow(&graph, series);
	add_heading(&graph, series);
	if (graph.root.size) {
		page->height += count_levels(&graph, &graph.root) * FRAME_HEIGHT;
		graph.base = page->height - FRAME_HEIGHT;
		strbuf_puts(&page->body, "<g class=\"graph\">\n");
		draw_tree(&graph, &graph.root, 0, 0);
		strbuf_puts(&page->body, "</g>\n");
	}
	graph_free(&graph);
}

static void draw_legend(struct page *page)
{
	for (enum level_kind kind = 0; kind < LEVEL_KINDS; kind++) {
		int x = PAGE_WIDTH - PAGE_MARGIN - (LEVEL_KINDS - (int)kind) * 60;

		strbuf_printf(&page->body,
			      "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" rx=\"2\"", x,
			      page->height - 10);
		add_fill(&page->body, kind, "");
		strbuf_puts(&page->body, "/>\n");
		svg_add_text(page, x + 17, page->height, "faint", palette[kind].name);
	}
}

/* The script shows the search box, so a picture in a page or a slide has none. */
static void add_controls(struct page *page)
{
	int right = PAGE_WIDTH - PAGE_MARGIN;

	strbuf_printf(
		&page->body,
		"<text id=\"status\" x=\"%d\" y=\"%d\"/>\n"
		"<text id=\"matched\" x=\"%d\" y=\"58\" class=\"faint end\"/>\n"
		"<foreignObject x=\"%d\" y=\"12\" width=\"200\" height=\"30\" class=\"hidden\">"
		"<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" "
		"placeholder=\"Search\" style=\"width:190px\"/></foreignObject>\n"
		"<script><![CDATA[\n%s]]></script>\n",
		PAGE_MARGIN, page->height, right, right - 200, flame_script);
}

static void paint(struct page *page, const struct history *history)
{
	vec_each(series, &history->series)
		draw_graph(page, series);
	page->height += 24;
	draw_legend(page);
	add_controls(page);
}

struct view *flame_view_create(const struct subject *subject, const char *path)
{
	return picture_view_create(subject, path, (struct pace){ .period = SECOND }, paint);
}
