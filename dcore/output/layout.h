/* layout.h - DTrace's text for each kind of result. */
#pragma once

#include "dcore/aggregate/snapshot.h"
#include "dcore/format/render.h"

enum {
	TRACED_TEXT_WIDTH = 33,
	KEY_TEXT_WIDTH = 50,
	ROW_BATCH_SIZE = 64 << 10, /* the text of rows is written once there is this much */
};

/* The width of an integer of so many bytes. */
int layout_trace_digits(size_t size);
int layout_key_digits(size_t size);

void layout_trace(struct renderer *renderer, const struct datum *value);
void layout_key(struct renderer *renderer, const struct datum *key);
void layout_memory(struct strbuf *out, const uint8_t *bytes, size_t size);
/* `pointer` is what the value was read through, or NULL. */
void layout_print(struct renderer *renderer, const struct datum *value,
		  const struct datum *pointer);

/* Rows by a printa() format. */
struct formatted_layout {
	const struct format *format;
	const struct aggregation_snapshot *snapshot;
	struct datum *values; /* these two are for each column, and reused for each row */
	struct strbuf *drawings;
};

void layout_begin_formatted(struct formatted_layout *layout, const struct format *format,
			    const struct aggregation_snapshot *snapshot);
void layout_formatted_row(struct renderer *renderer, struct formatted_layout *layout,
			  const struct snapshot_row *row);
void layout_end_formatted(struct formatted_layout *layout);

/* What the default layout must know of all the rows before it prints the first. */
struct table_layout {
	const struct aggregation_snapshot *snapshot;
	enum {
		TABLE_PLAIN,
		TABLE_BARS,   /* agghist */
		TABLE_PACKED, /* aggpack */
	} style;
	int key_width;
	struct bar_scale {
		long double full; /* the amount that fills the width */
		bool has_positive, has_negative;
	} scale;
	struct bucket_range {
		size_t first, last;
	} range;
};

/* Fills in `table`, and prints the heading of a style that has one. */
void layout_begin_table(struct renderer *renderer, struct table_layout *table,
			const struct aggregation_snapshot *snapshot);
void layout_table_row(struct renderer *renderer, const struct table_layout *table,
		      const struct snapshot_row *row);
